//! A conversation's wire bytes, written once and shared by its requests.

use std::{
    borrow::Cow,
    convert::Infallible,
    ops::{Deref, DerefMut},
    pin::Pin,
    sync::{Arc, Weak},
    task::{Context, Poll},
};

use bytes::Bytes;
use depute_core::message::{Content, Message, Reply};
use http_body::{Frame, SizeHint};
use parking_lot::Mutex;
use serde_json::Value;

use super::{Dialect, Json, call_ids::CallIds};
use crate::{
    Request,
    quirks::{Quirk, Quirks},
};

const BYTES_PER_TOKEN: usize = 4;
const TOKENS_PER_IMAGE: usize = 1500;
/// Words in a refusal that blame an image, or reasoning that was signed for another account or history.
const IMAGE_SIGNS: [&str; 2] = ["image", "multimodal"];
const REASONING_SIGNS: &[&str] = &[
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
    /// All that comes before the first message, but for the last byte, by which a format tells that it is the first.
    head: Arc<Vec<u8>>,
    bytes: Arc<Vec<u8>>,
    stamp: u64,
    /// How many messages `bytes` holds.
    messages: usize,
    ids: CallIds,
    /// The rules that `bytes` follows.
    pub(super) quirks: Quirks,
    /// Who wrote the last message in `bytes`.
    last_role: Option<Role>,
    /// Replies in a row that were neither an answer nor a call.
    pub(super) garbled: u8,
    images: usize,
    image_bytes: usize,
    /// Replies before this position go without their reasoning, which the provider has refused.
    bare_until: usize,
    pub(super) tally: super::tally::Tally,
}

impl Encoded {
    /// Whether a refusal blames one of the images that were sent.
    pub(crate) fn has_refused_image(&self, refusal: &str) -> bool {
        self.images > 0 && mentions(refusal, &IMAGE_SIGNS)
    }

    /// Leaves out the reasoning if a refusal blames it, as it would fail every later request. Says whether it did.
    pub(crate) fn drop_refused_reasoning(&mut self, refusal: &str) -> bool {
        let is_blamed = self.messages > self.bare_until && mentions(refusal, REASONING_SIGNS);
        if is_blamed {
            *self = Self {
                stamp: self.stamp,
                quirks: self.quirks,
                bare_until: self.messages,
                ..Self::default()
            };
        }
        is_blamed
    }

    pub(super) fn estimated_tokens(&self) -> u64 {
        estimate(self.head.len() + self.bytes.len().saturating_sub(self.image_bytes))
            + (self.images * TOKENS_PER_IMAGE) as u64
    }

    /// The content as this model can take it.
    fn visible<'a>(&mut self, dialect: &Dialect, content: &'a Content) -> Cow<'a, Content> {
        if content.images.is_empty() || dialect.config.images != Some(false) {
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
}

fn mentions(refusal: &str, signs: &[&str]) -> bool {
    let refusal = refusal.to_lowercase();
    signs.iter().any(|sign| refusal.contains(sign))
}

pub(super) fn estimate(bytes: usize) -> u64 {
    bytes.div_ceil(BYTES_PER_TOKEN) as u64
}

/// The heads that conversations are using, so that a thousand agents in one role hold their prompt and tools once.
#[derive(Default)]
pub(super) struct Heads(Mutex<Vec<Weak<Vec<u8>>>>);

impl Heads {
    fn share(&self, head: Vec<u8>) -> Arc<Vec<u8>> {
        let mut heads = self.0.lock();
        heads
            .iter()
            .rev()
            .filter_map(Weak::upgrade)
            .find(|known| **known == head)
            .unwrap_or_else(|| {
                let head = Arc::new(head);
                heads.retain(|known| known.strong_count() > 0);
                heads.push(Arc::downgrade(&head));
                head
            })
    }
}

/// Who wrote a message.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    User,
    Assistant,
    Tool,
}

/// One call's result.
pub(crate) struct CallResult<'a> {
    pub call_id: &'a str,
    pub content: Cow<'a, Content>,
    pub failed: bool,
}

/// Where a format writes its messages.
pub(crate) struct Writer<'a> {
    json: Json<'a>,
    encoded: &'a Encoded,
    pub dialect: &'a Dialect,
}

impl Writer<'_> {
    /// What this model needs sent back with a reply, if it wrote the reply.
    pub fn native<'r>(&self, reply: &'r Reply) -> Option<&'r Value> {
        let welcome = self.encoded.messages >= self.encoded.bare_until;
        reply
            .native
            .as_ref()
            .filter(|native| welcome && native.model == self.dialect.id)
            .map(|native| &native.data)
    }

    /// Writes the id under which a call of the latest reply goes on the wire.
    pub fn call_id(&mut self, id: &str) -> &mut Self {
        self.json.value(self.encoded.ids.on_wire(id));
        self
    }

    pub fn has_quirk(&self, quirk: Quirk) -> bool {
        self.encoded.quirks.has(quirk)
    }

    /// Who wrote the message before the one that is being written.
    pub fn last_role(&self) -> Option<Role> {
        self.encoded.last_role
    }
}

impl<'a> Deref for Writer<'a> {
    type Target = Json<'a>;

    fn deref(&self) -> &Json<'a> {
        &self.json
    }
}

impl DerefMut for Writer<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.json
    }
}

impl Dialect {
    /// Encodes what is new in `request`, and returns a body that shares the rest.
    pub fn body(&self, request: &mut Request<'_>) -> reqwest::Body {
        self.extend(request);
        let mut tail = Vec::with_capacity(256);
        let mut out = Json(&mut tail);
        out.raw("]").raw(self.options(request));
        self.wire.tail(&mut out, self, request);
        out.raw("}");
        let [head, bytes] = [&request.encoded.head, &request.encoded.bytes]
            .map(|part| Bytes::from_owner(Shared(part.clone())));
        reqwest::Body::wrap(Body([head, bytes, tail.into()]))
    }

    fn extend(&self, request: &mut Request<'_>) {
        let encoded = &mut *request.encoded;
        // How replies start has no bearing on requests.
        let quirks = self.quirks.lock().without(Quirk::PrefilledThink);
        if encoded.stamp != self.stamp
            || encoded.quirks != quirks
            || encoded.messages > request.messages.len()
        {
            *encoded = Encoded {
                stamp: self.stamp,
                quirks,
                ..Encoded::default()
            };
        } else if encoded.messages == request.messages.len() && !encoded.bytes.is_empty() {
            return;
        }
        // This copies only if an abandoned request is still being sent.
        let mut bytes = Arc::unwrap_or_clone(std::mem::take(&mut encoded.bytes));
        if bytes.is_empty() {
            let mut out = self.writer(&mut bytes, encoded);
            out.raw(r#"{"model":"#).value(&self.name).raw(",");
            self.wire.head(&mut out, request.prefix);
            let last = bytes.split_off(bytes.len() - 1);
            encoded.head = self.heads.share(std::mem::replace(&mut bytes, last));
        }
        let is_result = |message: &Message| matches!(message, Message::Result { .. });
        for group in
            request.messages[encoded.messages..].chunk_by(|a, b| is_result(a) && is_result(b))
        {
            self.write_group(&mut bytes, encoded, group);
            encoded.messages += group.len();
        }
        // A vector that doubles would waste up to half of every history in memory. Only a long one is dear to move.
        bytes.shrink_to(
            bytes.len()
                + if bytes.len() < 32 << 10 {
                    0
                } else {
                    bytes.len() / 2
                },
        );
        encoded.bytes = Arc::new(bytes);
    }

    /// Writes one message, or all the results of one reply.
    fn write_group(&self, bytes: &mut Vec<u8>, encoded: &mut Encoded, group: &[Message]) {
        match &group[0] {
            Message::User(content) => {
                let content = encoded.visible(self, content);
                self.wire.user(&mut self.writer(bytes, encoded), &content);
                encoded.last_role = Some(Role::User);
            }
            Message::Assistant(reply) if reply.calls.is_empty() && reply.text.trim().is_empty() => {
            }
            Message::Assistant(reply) => {
                encoded.ids.admit(reply, self.wire, encoded.quirks);
                self.wire.assistant(&mut self.writer(bytes, encoded), reply);
                encoded.last_role = Some(Role::Assistant);
            }
            Message::Result { .. } => {
                let results = group.iter().filter_map(|message| match message {
                    Message::Result {
                        call_id,
                        content,
                        failed,
                    } => Some(CallResult {
                        call_id,
                        content: encoded.visible(self, content),
                        failed: *failed,
                    }),
                    _ => None,
                });
                let results: Vec<_> = results.collect();
                self.wire
                    .results(&mut self.writer(bytes, encoded), &results);
                encoded.last_role = Some(Role::Tool);
            }
        }
    }

    fn writer<'a>(&'a self, bytes: &'a mut Vec<u8>, encoded: &'a Encoded) -> Writer<'a> {
        Writer {
            json: Json(bytes),
            encoded,
            dialect: self,
        }
    }
}

struct Shared(Arc<Vec<u8>>);

impl AsRef<[u8]> for Shared {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

/// The head, the history and the tail, with their length known so that the request is not chunked.
struct Body([Bytes; 3]);

impl http_body::Body for Body {
    type Data = Bytes;
    type Error = Infallible;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        _: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Infallible>>> {
        let next = self.0.iter_mut().find(|part| !part.is_empty());
        Poll::Ready(next.map(|part| Ok(Frame::data(std::mem::take(part)))))
    }

    fn is_end_stream(&self) -> bool {
        self.0.iter().all(Bytes::is_empty)
    }

    fn size_hint(&self) -> SizeHint {
        SizeHint::with_exact(self.0.iter().map(|part| part.len() as u64).sum())
    }
}
