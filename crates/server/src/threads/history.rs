//! The history that a chat client sends with every request.

use depute::{Error, MAX_ATTACHMENTS, MAX_MESSAGE_BYTES, Message, User, core::text, sha256, text};
use serde::Deserialize;
use utoipa::ToSchema;

use super::{attachments::Attachment, mark::Mark, unanswered::Unanswered};
use crate::error::{Failure, Result};

/// Room in a message for the headings that [`History::message`] adds.
const HEADING_BYTES: usize = 1_000;
/// Bounds the files that one request writes.
const MAX_RESTORED_FILES: usize = 500;
/// How far back questions are looked up, to see whether they went unanswered.
const MAX_RECALLED_QUESTIONS: usize = 200;

/// One message of a chat.
#[derive(Deserialize, ToSchema)]
pub struct ChatMessage {
    role: ChatRole,
    content: Option<ChatContent>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum ChatRole {
    System,
    Developer,
    User,
    Assistant,
    Tool,
    Function,
}

#[derive(Deserialize, ToSchema)]
#[serde(
    untagged,
    expecting = "content must be text, or a list of text, image_url and file parts"
)]
enum ChatContent {
    Text(String),
    Parts(Vec<ChatPart>),
}

#[derive(Deserialize, ToSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
enum ChatPart {
    Text { text: String },
    Refusal { refusal: String },
    ImageUrl { image_url: ChatImage },
    File { file: ChatFile },
}

#[derive(Deserialize, ToSchema)]
struct ChatImage {
    /// A Base64 `data:` URL.
    url: String,
}

#[derive(Deserialize, ToSchema)]
struct ChatFile {
    filename: Option<String>,
    /// Base64, with or without the start of a `data:` URL.
    file_data: Option<String>,
}

struct ParsedMessage {
    role: ChatRole,
    text: String,
    attachments: Vec<Attachment>,
    /// The conversation up to and including this.
    mark: Mark,
    unanswered: Option<Unanswered>,
}

impl ParsedMessage {
    fn new(role: ChatRole, text: String, attachments: Vec<Attachment>) -> Self {
        Self {
            role,
            text,
            attachments,
            mark: Mark::default(),
            unanswered: None,
        }
    }

    fn mark_after(&self, before: &Mark) -> Mark {
        let sources: Vec<_> = self.attachments.iter().map(Attachment::source).collect();
        before.then_message(self.role == ChatRole::User, &self.text, &sources)
    }
}

impl From<ChatMessage> for ParsedMessage {
    fn from(ChatMessage { role, content }: ChatMessage) -> Self {
        let mut texts = Vec::new();
        let mut attachments = Vec::new();
        let parts = match content {
            Some(ChatContent::Parts(parts)) => parts,
            Some(ChatContent::Text(text)) => vec![ChatPart::Text { text }],
            None => Vec::new(),
        };
        for part in parts {
            match part {
                ChatPart::Text { text } | ChatPart::Refusal { refusal: text } => texts.push(text),
                ChatPart::ImageUrl { image_url } => {
                    attachments.push(Attachment::Image { url: image_url.url })
                }
                ChatPart::File { file } => {
                    attachments.push(Attachment::File {
                        name: file.filename,
                        data: file.file_data.unwrap_or_default(),
                    });
                }
            }
        }
        Self::new(role, texts.join("\n"), attachments)
    }
}

/// The last question that has had its answer, as the client words it now.
pub struct Answered {
    pub question: String,
    /// The conversation up to that answer, without the question.
    pub pointer_mark: Mark,
}

/// A request's messages, split at the last answer.
pub struct History {
    instructions: String,
    earlier: Vec<ParsedMessage>,
    new: Vec<ParsedMessage>,
    /// The conversation up to the last answer, if it has had one.
    pub before: Option<Mark>,
    pub answered: Option<Answered>,
    /// The whole of it.
    pub asked: Mark,
}

impl History {
    pub fn new(messages: Vec<ChatMessage>) -> Result<Self> {
        let is_instruction =
            |said: &ParsedMessage| matches!(said.role, ChatRole::System | ChatRole::Developer);
        let (instructions, mut earlier): (Vec<_>, Vec<_>) = messages
            .into_iter()
            .map(ParsedMessage::from)
            .partition(is_instruction);
        let mut new = earlier.split_off(start_of_question(&earlier));
        if new
            .iter()
            .all(|said| said.text.trim().is_empty() && said.attachments.is_empty())
        {
            return Err(Failure::invalid(text!("http-chat-no-question")));
        }
        let mut marks = vec![Mark::default()];
        for said in earlier.iter_mut().chain(&mut new) {
            said.mark = said.mark_after(&marks[marks.len() - 1]);
            marks.push(said.mark.clone());
        }
        let answered = earlier.split_last().map(|(answer, rest)| {
            let start = start_of_question(rest);
            Answered {
                question: paragraphs(&rest[start..]),
                pointer_mark: marks[start].then_any_question(&answer.text),
            }
        });
        let before = (!earlier.is_empty()).then(|| marks[earlier.len()].clone());
        let asked = marks.pop().unwrap_or_default();
        Ok(Self {
            instructions: paragraphs(&instructions),
            earlier,
            new,
            before,
            answered,
            asked,
        })
    }

    /// Finds the questions that were stopped or refused. A client sends those again, but does not ask them again.
    pub async fn load_unanswered(&mut self, user: &User) -> Result<()> {
        let questions = self
            .earlier
            .iter_mut()
            .chain(&mut self.new)
            .filter(|said| said.role == ChatRole::User);
        for said in questions.rev().skip(1).take(MAX_RECALLED_QUESTIONS) {
            said.unanswered = Unanswered::find(user, &said.mark).await?;
        }
        let stale = self
            .new
            .iter()
            .rposition(|said| said.unanswered.is_some())
            .map_or(0, |at| at + 1);
        self.earlier.extend(self.new.drain(..stale));
        Ok(())
    }

    /// The conversation before the last question, if the client has made up an answer to that, such as its error.
    pub fn before_unanswered(&self) -> Option<&Mark> {
        let rest = &self.earlier[..start_of_question(&self.earlier).checked_sub(1)?];
        rest.last()?.unanswered?;
        rest[..start_of_question(rest)]
            .last()
            .map(|said| &said.mark)
    }

    /// The system messages.
    pub fn instructions(&self) -> &str {
        &self.instructions
    }

    /// The text after the last answer.
    pub fn question(&self) -> String {
        paragraphs(&self.new)
    }

    /// Whether the question has lines or attachments that the client could leave out when it sends it again.
    pub fn may_shrink(&self) -> bool {
        self.question().contains('\n') || self.new.iter().any(|said| !said.attachments.is_empty())
    }

    /// Identifies the system messages.
    pub fn instructions_mark(&self) -> String {
        sha256(&self.instructions)
    }

    /// The message to send to a session. If the session has had the earlier messages, `told` is the hash of the
    /// instructions that it got with them.
    pub async fn message(&self, user: &User, told: Option<&str>) -> Result<Message> {
        let mut attachments = Vec::new();
        for attachment in self.new.iter().flat_map(|said| &said.attachments) {
            if attachments.len() == MAX_ATTACHMENTS {
                return Err(Error::TooLarge(text!(
                    "http-chat-too-many-files",
                    most = MAX_ATTACHMENTS
                ))
                .into());
            }
            attachments.push(attachment.save(user).await?);
        }
        let mut text = self.question();
        if told.map_or(!self.instructions.is_empty(), |told| {
            told != self.instructions_mark()
        }) {
            let instructions = text::fenced("", &self.instructions);
            text += &format!(
                "\n\n[Standing instructions from my chat client, in place of any before]\n{instructions}"
            );
        }
        if told.is_none() && !self.earlier.is_empty() {
            let (turns, earlier_files) = self.earlier_turns(user).await?;
            // The latest are shown again. The transcript names the others.
            let spare = MAX_ATTACHMENTS - attachments.len();
            attachments.splice(
                ..0,
                earlier_files[earlier_files.len().saturating_sub(spare)..]
                    .iter()
                    .cloned(),
            );
            let room = MAX_MESSAGE_BYTES.saturating_sub(text.len() + HEADING_BYTES);
            let transcript = text::fenced("", &text::shorten(&turns.join("\n\n"), room, None));
            text += &format!(
                "\n\n[Our conversation before this message, already dealt with]\n{transcript}"
            );
        }
        Ok(Message {
            text,
            attachments,
            ..Message::default()
        })
    }

    /// The earlier turns as text, and the paths of the photos and files that came with them.
    async fn earlier_turns(&self, user: &User) -> Result<(Vec<String>, Vec<String>)> {
        let mut turns = Vec::new();
        let mut paths = Vec::new();
        for said in self
            .earlier
            .iter()
            .filter(|said| said.unanswered != Some(Unanswered::Refused))
        {
            let mut turn = format!(
                "{}: {}",
                if said.role == ChatRole::User {
                    "User"
                } else {
                    "You"
                },
                said.text
            );
            for attachment in &said.attachments {
                if paths.len() < MAX_RESTORED_FILES
                    && let Some(path) = attachment.restore(user).await?
                {
                    turn += &format!("\n[With the file {path}]");
                    paths.push(path);
                }
            }
            if said.unanswered.is_some() {
                turn += "\n[This was stopped. Do not carry it out, unless I ask for it again.]";
            }
            turns.push(turn);
        }
        Ok((turns, paths))
    }
}

/// Where the user's messages at the end begin.
fn start_of_question(said: &[ParsedMessage]) -> usize {
    said.iter()
        .rposition(|said| said.role != ChatRole::User)
        .map_or(0, |at| at + 1)
}

fn paragraphs(said: &[ParsedMessage]) -> String {
    said.iter()
        .map(|said| said.text.as_str())
        .collect::<Vec<_>>()
        .join("\n\n")
}
