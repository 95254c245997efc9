use std::{collections::HashMap, sync::Arc};

use depute_core::message::{Content, Image, Message, Prefix, Reply, Thinking, ToolCall, ToolSpec};
use depute_models::{AnyModel, Catalog, Completion, Encoded, ModelError, Request};
use depute_testkit::{Answer, Asked, Provider, json};
use parking_lot::Mutex;

pub const KEY: &str = "sk-secret-key";
/// A model for each wire format.
pub const FORMATS: [&str; 3] = ["chat/m", "responses/m", "messages/m"];

pub fn catalog(config: &str, env: &[(&str, &str)]) -> Catalog {
    let env: HashMap<_, _> = env
        .iter()
        .map(|(name, value)| (name.to_string(), value.to_string()))
        .collect();
    Catalog::new(toml::from_str(config).unwrap(), env)
}

/// A conversation with a provider that gives whatever answer it was last handed.
pub struct Talk {
    pub provider: Provider,
    next: Arc<Mutex<Option<Answer>>>,
    pub model: AnyModel,
    pub prefix: Prefix,
    pub messages: Vec<Message>,
    pub encoded: Encoded,
    pub thinking: Thinking,
    pub edited: bool,
    pub force_tool: Option<&'static str>,
    pub streamed: String,
}

/// The model `id` at `url`. Its provider is a preset or the name of a format, with `settings` added to its table.
pub fn model_at(url: &str, id: &str, settings: &str) -> AnyModel {
    let provider = id.split('/').next().unwrap();
    let format = match provider {
        "chat" | "responses" | "messages" => format!("format = '{provider}'"),
        "openai" => "format = 'responses'".into(),
        _ => String::new(),
    };
    catalog(
        &format!("[{provider}]\nbase_url = '{url}'\napi_key = '{KEY}'\n{format}\n{settings}"),
        &[],
    )
    .model(id)
    .unwrap()
}

impl Talk {
    pub async fn new(id: &str) -> Self {
        Self::with(id, "").await
    }

    pub async fn with(id: &str, settings: &str) -> Self {
        let next = Arc::new(Mutex::new(None));
        let script = next.clone();
        let provider =
            Provider::start(move |_| std::future::ready(script.lock().take().unwrap())).await;
        let parameters =
            json!({ "type": "object", "properties": { "path": { "type": "string" } } });
        let tools = vec![ToolSpec {
            name: "read".into(),
            description: "Reads a file.".into(),
            parameters: parameters.into(),
        }];
        Self {
            model: model_at(&provider.url(), id, settings),
            provider,
            next,
            prefix: Prefix {
                system: "Be brief.".into(),
                tools,
            },
            messages: vec![Message::User("TASK".into())],
            encoded: Encoded::default(),
            thinking: Thinking::Auto,
            edited: false,
            force_tool: None,
            streamed: String::new(),
        }
    }

    pub fn switch(&mut self, id: &str) {
        self.model = model_at(&self.provider.url(), id, "");
    }

    /// Makes one attempt. A reply joins the history, with a result for each call or else the user's next words.
    pub async fn turn(&mut self, answer: Answer) -> Result<Completion, ModelError> {
        *self.next.lock() = Some(answer);
        self.streamed.clear();
        let request = Request {
            thinking: self.thinking,
            edited: self.edited,
            force_tool: self.force_tool,
            cache_key: "session",
            ..Request::new(&self.prefix, &self.messages, &mut self.encoded)
        };
        let outcome = self
            .model
            .complete(request, &mut |text| self.streamed.push_str(text))
            .await;
        assert_eq!(self.provider.faults(), [""; 0]);
        let completion = outcome?;
        self.add(completion.reply.clone());
        Ok(completion)
    }

    pub fn add(&mut self, reply: Reply) {
        self.messages
            .push(Message::Assistant(Arc::new(reply.clone())));
        if reply.calls.is_empty() {
            self.messages.push(Message::User("Go on.".into()));
        }
        for (n, call) in reply.calls.into_iter().enumerate() {
            self.messages.push(Message::Result {
                call_id: call.id,
                content: format!("result {n}").into(),
                failed: n == 1,
            });
        }
    }

    /// The request that the conversation would send now.
    pub async fn sent(&mut self) -> Asked {
        self.turn(depute_testkit::refuse(500, "only looking"))
            .await
            .unwrap_err();
        self.provider.log().pop().unwrap().asked
    }
}

pub fn tool_call(id: &str, name: &str, arguments: &str) -> ToolCall {
    ToolCall {
        id: id.into(),
        name: name.into(),
        arguments: arguments.into(),
    }
}

pub fn picture(text: &str) -> Content {
    Content {
        text: text.into(),
        images: vec![Image {
            media_type: "image/png".into(),
            base64: "UElYRUxT".into(),
        }],
    }
}

pub fn named_arguments(completion: &Completion) -> Vec<(&str, &str)> {
    completion
        .reply
        .calls
        .iter()
        .map(|call| (call.name.as_str(), call.arguments.as_str()))
        .collect()
}
