//! The shapes of Chat Completions, as far as they apply to an agent that has its own tools.

use std::time::UNIX_EPOCH;

use depute::core::message::Usage;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::threads::ChatMessage;

const MODEL: &str = "depute";

/// A chat so far. Other fields, such as `model`, `temperature` and `tools`, are accepted and have no effect.
#[derive(Deserialize, ToSchema)]
pub struct ChatRequest {
    /// They end with the user's.
    pub messages: Vec<ChatMessage>,
    /// Whether to send the answer in chunks, as it is written.
    pub stream: Option<bool>,
    stream_options: Option<ChatStreamOptions>,
}

#[derive(Deserialize, ToSchema)]
struct ChatStreamOptions {
    /// Whether a last chunk gives the tokens spent.
    include_usage: Option<bool>,
}

impl ChatRequest {
    pub fn wants_usage(&self) -> bool {
        self.stream_options
            .as_ref()
            .is_some_and(|options| options.include_usage == Some(true))
    }
}

/// What all the parts of one answer share.
#[derive(Clone, Serialize, ToSchema)]
#[schema(as = ChatEnvelope)]
pub struct Envelope {
    id: String,
    created: u64,
    model: &'static str,
}

/// A whole answer.
#[derive(Serialize, ToSchema)]
pub struct ChatCompletion {
    #[serde(flatten)]
    envelope: Envelope,
    object: &'static str,
    choices: Vec<ChatChoice>,
    usage: ChatUsage,
}

#[derive(Serialize, ToSchema)]
struct ChatChoice {
    index: u8,
    message: ChatWords,
    finish_reason: &'static str,
}

/// A part of an answer.
#[derive(Serialize, ToSchema)]
pub struct ChatChunk {
    #[serde(flatten)]
    envelope: Envelope,
    object: &'static str,
    choices: Vec<ChatDelta>,
    #[serde(skip_serializing_if = "Option::is_none")]
    usage: Option<ChatUsage>,
}

#[derive(Serialize, ToSchema)]
struct ChatDelta {
    index: u8,
    delta: ChatWords,
    finish_reason: Option<&'static str>,
}

#[derive(Default, Serialize, ToSchema)]
struct ChatWords {
    #[serde(skip_serializing_if = "Option::is_none")]
    role: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    content: Option<String>,
}

/// The tokens of the lead's and all its sub-agents' replies.
#[derive(Serialize, ToSchema)]
struct ChatUsage {
    prompt_tokens: u64,
    completion_tokens: u64,
    total_tokens: u64,
}

impl From<Usage> for ChatUsage {
    fn from(usage: Usage) -> Self {
        Self {
            prompt_tokens: usage.input,
            completion_tokens: usage.output,
            total_tokens: usage.tokens(),
        }
    }
}

impl Envelope {
    pub fn new() -> Self {
        let id = format!("chatcmpl-{}", &depute::sha256(&depute::new_token())[..24]);
        Self {
            id,
            created: UNIX_EPOCH.elapsed().map_or(0, |since| since.as_secs()),
            model: MODEL,
        }
    }

    pub fn whole(self, text: String, usage: Usage) -> ChatCompletion {
        let message = ChatWords {
            role: Some("assistant"),
            content: Some(text),
        };
        let choices = vec![ChatChoice {
            index: 0,
            message,
            finish_reason: "stop",
        }];
        ChatCompletion {
            envelope: self,
            object: "chat.completion",
            choices,
            usage: usage.into(),
        }
    }

    pub fn opening(&self) -> String {
        self.delta(
            ChatWords {
                role: Some("assistant"),
                content: Some(String::new()),
            },
            None,
        )
    }

    pub fn text(&self, text: String) -> String {
        self.delta(
            ChatWords {
                role: None,
                content: Some(text),
            },
            None,
        )
    }

    pub fn closing(&self) -> String {
        self.delta(ChatWords::default(), Some("stop"))
    }

    pub fn usage(&self, usage: Usage) -> String {
        self.chunk(Vec::new(), Some(usage.into()))
    }

    fn delta(&self, delta: ChatWords, finish_reason: Option<&'static str>) -> String {
        self.chunk(
            vec![ChatDelta {
                index: 0,
                delta,
                finish_reason,
            }],
            None,
        )
    }

    fn chunk(&self, choices: Vec<ChatDelta>, usage: Option<ChatUsage>) -> String {
        let chunk = ChatChunk {
            envelope: self.clone(),
            object: "chat.completion.chunk",
            choices,
            usage,
        };
        serde_json::to_string(&chunk).expect("a chunk is plain data")
    }
}

/// The models that a chat client can choose.
#[derive(Serialize, ToSchema)]
pub struct ModelList {
    object: &'static str,
    data: Vec<ListedModel>,
}

/// A model that a chat client can choose.
#[derive(Serialize, ToSchema)]
pub struct ListedModel {
    id: &'static str,
    object: &'static str,
    created: u64,
    owned_by: &'static str,
}

pub const LEAD: ListedModel = ListedModel {
    id: MODEL,
    object: "model",
    created: 0,
    owned_by: MODEL,
};

impl ModelList {
    pub fn new() -> Self {
        Self {
            object: "list",
            data: vec![LEAD],
        }
    }
}
