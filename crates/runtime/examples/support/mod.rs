//! What the examples share: a stand-in model, so that they run without a key.

use depute::{
    Builder, Runtime,
    core::message::{Message, Reply, ToolCall},
    models::{Completion, Model, ModelError, ModelInfo, Request},
};
use serde_json::Value;

/// A model of one's own is this small. This one gives what `script` returns for the last message of the request.
struct Scripted<F>(F);

impl<F: Fn(&str, &str) -> Reply + Send + Sync + 'static> Model for Scripted<F> {
    fn info(&self) -> ModelInfo {
        ModelInfo::new("example/scripted")
    }

    async fn complete(
        &self,
        request: Request<'_>,
        mut on_text: impl FnMut(&str) + Send,
    ) -> Result<Completion, ModelError> {
        let news = request
            .messages
            .iter()
            .rev()
            .map_while(|message| match message {
                Message::User(content) | Message::Result { content, .. } => Some(&*content.text),
                Message::Assistant(_) => None,
            });
        let reply = (self.0)(&request.prefix.system, &news.collect::<Vec<_>>().join("\n"));
        on_text(&reply.text);
        Ok(Completion::new(reply))
    }
}

/// A builder whose model answers `script(system message, news since its last reply)`. In your own program, start from
/// `Runtime::builder()`, which uses `DEPUTE_MODEL`.
pub fn builder(script: impl Fn(&str, &str) -> Reply + Send + Sync + 'static) -> Builder {
    Runtime::builder().model(Scripted(script))
}

pub fn say(text: impl Into<String>) -> Reply {
    Reply {
        text: text.into(),
        ..Reply::default()
    }
}

pub fn call(calls: impl IntoIterator<Item = (&'static str, Value)>) -> Reply {
    let call = |(index, (name, arguments)): (usize, (&str, Value))| ToolCall {
        id: format!("call-{index}"),
        name: name.into(),
        arguments: arguments.to_string(),
    };
    Reply {
        calls: calls.into_iter().enumerate().map(call).collect(),
        ..Reply::default()
    }
}
