//! A conversation's wire bytes, written once and shared by its requests.

mod call_ids;

use std::{borrow::Cow, sync::Arc};

use call_ids::CallIds;
use depute_core::message::Content;

use crate::quirks::Quirks;

const BYTES_PER_TOKEN: usize = 4;
const TOKENS_PER_IMAGE: usize = 1500;
/// Words in a refusal that blame an image, or reasoning that was signed for another account or history.
const IMAGE_WORDS: [&str; 2] = ["image", "multimodal"];
const REASONING_WORDS: &[&str] = &[
    "bound to a different",
    "signature",
    "encrypted_content",
    "encrypted content",
    "without its required",
    "not persisted",
];

/// The bytes already written for one conversation.
///
/// Keep one while the messages only grow and the prefix stays the same. Otherwise start a new one. It starts afresh by
/// itself when the model changes.
#[derive(Default)]
pub struct Encoded {
    /// All that comes before the first message, except its last byte. That byte starts `bytes`, where it tells a
    /// format whether the first message needs a comma before it.
    pub(crate) head: Arc<Vec<u8>>,
    pub(crate) bytes: Arc<Vec<u8>>,
    pub(crate) dialect_id: u64,
    /// How many messages `bytes` holds.
    pub(crate) messages: usize,
    pub(crate) ids: CallIds,
    /// The rules that `bytes` follows.
    pub(crate) quirks: Quirks,
    /// Who wrote the last message in `bytes`.
    pub(crate) last_role: Option<Role>,
    /// Replies in a row that were neither an answer nor a call.
    pub(crate) malformed: u8,
    images: usize,
    image_bytes: usize,
    /// Replies before this position go without their reasoning, which the provider has refused.
    pub(crate) no_reasoning_before: usize,
    pub(crate) input_count: InputCount,
}

/// Who wrote a message.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    User,
    Assistant,
    Tool,
}

/// The server's count for an earlier request, which the next ones extend.
#[derive(Clone, Copy, Default)]
pub(crate) struct InputCount {
    pub(crate) messages: usize,
    pub(crate) tokens: u64,
}

impl Encoded {
    /// An empty one, for the dialect with this id.
    pub(crate) fn new(dialect_id: u64, quirks: Quirks) -> Self {
        Self {
            dialect_id,
            quirks,
            ..Self::default()
        }
    }

    /// Counts the images in `content`, or replaces them with a note if the model takes none.
    pub(crate) fn prepare_content<'a>(
        &mut self,
        content: &'a Content,
        takes_images: bool,
    ) -> Cow<'a, Content> {
        if content.images.is_empty() || takes_images {
            self.images += content.images.len();
            self.image_bytes += content
                .images
                .iter()
                .map(|image| image.base64.len())
                .sum::<usize>();
            return Cow::Borrowed(content);
        }
        let note = format!(
            "[{} image(s) left out: this model cannot view them]",
            content.images.len()
        );
        Cow::Owned(format!("{}\n{note}", content.text).trim_start().into())
    }

    /// Whether a refusal blames one of the images that were sent.
    pub(crate) fn has_refused_image(&self, refusal: &str) -> bool {
        self.images > 0 && mentions(refusal, &IMAGE_WORDS)
    }

    /// Leaves out the reasoning if a refusal blames it, as it would fail every later request. Says whether it did.
    pub(crate) fn drop_refused_reasoning(&mut self, refusal: &str) -> bool {
        let is_blamed =
            self.messages > self.no_reasoning_before && mentions(refusal, REASONING_WORDS);
        if is_blamed {
            *self = Self {
                no_reasoning_before: self.messages,
                ..Self::new(self.dialect_id, self.quirks)
            };
        }
        is_blamed
    }

    pub(crate) fn estimated_tokens(&self) -> u64 {
        estimate(self.head.len() + self.bytes.len().saturating_sub(self.image_bytes))
            + (self.images * TOKENS_PER_IMAGE) as u64
    }
}

fn mentions(refusal: &str, signs: &[&str]) -> bool {
    let refusal = refusal.to_lowercase();
    signs.iter().any(|sign| refusal.contains(sign))
}

pub(crate) fn estimate(bytes: usize) -> u64 {
    bytes.div_ceil(BYTES_PER_TOKEN) as u64
}
