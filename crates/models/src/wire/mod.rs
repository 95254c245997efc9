//! The three wire formats, and what they share.

mod call_ids;
mod chat;
mod draft;
mod encoded;
mod finish_reason;
mod json;
mod layout;
mod markup;
mod messages;
mod responses;
mod schema;
mod tally;

use depute_core::message::{Content, Prefix, Reply, Thinking, ToolSpec};
pub(crate) use draft::Draft;
pub use encoded::Encoded;
use encoded::{CallResult, Writer};
use json::Json;
use parking_lot::Mutex;
use reqwest::{Url, header::HeaderMap};
use serde_json::Value;

use crate::{
    Format, ModelConfig, Request,
    config::{Fields, merge},
    quirks::{Quirk, Quirks},
    refusal::Failure,
};

/// A wire format. A request is a head, an open list of messages that only grows, and a tail of options.
pub(crate) trait Wire: Send + Sync {
    /// The endpoint's path, given the base URL's.
    fn path(&self, base: &str) -> String;

    fn headers(&self, key: &str) -> Vec<(&'static str, String)> {
        if key.is_empty() {
            Vec::new()
        } else {
            vec![("authorization", format!("Bearer {key}"))]
        }
    }

    /// Adds the headers that depend on the request.
    fn add_headers(&self, _: &Dialect, _: &Request<'_>, _: &mut HeaderMap) {}

    /// The options that every request has, as an object.
    fn options(&self, dialect: &Dialect) -> Value;

    /// The format's usual way to ask for an effort: `none`, `low`, `medium` or `high`.
    fn effort(&self, effort: &str) -> Value;

    /// Has the last word on the options.
    fn adjust(&self, _: &Dialect, _edited: bool, _: &mut Fields) {}

    /// Whether the format takes a call id of this shape.
    fn takes_id(&self, id: &str) -> bool {
        id.len() <= 64 && layout::is_plain(id)
    }

    /// Writes the fields that come from the prefix, each followed by a comma, and opens the list of messages.
    fn head(&self, out: &mut Writer<'_>, prefix: &Prefix);
    fn user(&self, out: &mut Writer<'_>, content: &Content);
    fn assistant(&self, out: &mut Writer<'_>, reply: &Reply);
    /// Writes all the results of one reply.
    fn results(&self, out: &mut Writer<'_>, results: &[CallResult<'_>]);
    /// Writes the fields that vary with the request, each after a comma.
    fn tail(&self, out: &mut Json<'_>, dialect: &Dialect, request: &Request<'_>);

    fn assembler(&self) -> Box<dyn Assembler>;
}

pub(crate) type OnText<'a> = dyn FnMut(&str) + Send + 'a;

/// Builds one reply from its stream.
pub(crate) trait Assembler: Send {
    fn event(
        &mut self,
        data: &str,
        draft: &mut Draft,
        on_text: &mut OnText<'_>,
    ) -> Result<(), Failure>;
    /// Adds what it has kept back, once the stream has ended well.
    fn finish(self: Box<Self>, draft: &mut Draft);
}

/// A wire format as one model speaks it.
pub(crate) struct Dialect {
    pub wire: &'static dyn Wire,
    id: String,
    name: String,
    config: ModelConfig,
    /// Tells whose bytes an [`Encoded`] holds.
    stamp: u64,
    /// Whether the server is OpenAI's own, which takes fields that its imitators may refuse.
    openai: bool,
    /// The encoded options for each thinking mode, without and with an edited history.
    options: Vec<(Thinking, bool, String)>,
    heads: encoded::Heads,
    /// Those that were known from the start, and those that the server has shown since.
    quirks: Mutex<Quirks>,
}

impl Dialect {
    pub fn new(
        id: String,
        name: String,
        format: Format,
        config: ModelConfig,
        base_url: &Url,
    ) -> Self {
        let wire: &dyn Wire = match format {
            Format::Chat => &chat::Chat,
            Format::Responses => &responses::Responses,
            Format::Messages => &messages::Messages,
        };
        let openai = base_url
            .host_str()
            .is_some_and(|host| host.ends_with(".openai.com"));
        let stamp = xxhash_rust::xxh3::xxh3_64(format!("{id} {format:?} {base_url}").as_bytes());
        let quirks =
            Mutex::new(Quirks::of_family(&name).union(config.quirks.iter().copied().collect()));
        let mut dialect = Self {
            wire,
            id,
            name,
            config,
            stamp,
            openai,
            options: Vec::new(),
            heads: Default::default(),
            quirks,
        };
        let modes = [
            Thinking::Auto,
            Thinking::Off,
            Thinking::Low,
            Thinking::Medium,
            Thinking::High,
        ];
        dialect.options = (modes
            .into_iter()
            .flat_map(|mode| [(mode, false), (mode, true)]))
        .map(|(mode, edited)| (mode, edited, dialect.encode_options(mode, edited)))
        .collect();
        dialect
    }

    /// Follows from now on any rule that `refusal` names. Says whether the refused request did not follow it yet.
    pub fn learn(&self, refusal: &str, refused: &Encoded) -> bool {
        let named = Quirks::named_in(refusal);
        let mut quirks = self.quirks.lock();
        *quirks = quirks.union(named);
        refused.quirks.union(named) != refused.quirks
    }

    /// Expects the next reply to start as the last one did: in reasoning with no opening tag, or not.
    fn set_prefilled(&self, prefilled: bool) {
        let mut quirks = self.quirks.lock();
        let quirk = Quirk::PrefilledThink;
        *quirks = if prefilled {
            quirks.union(quirk.into())
        } else {
            quirks.without(quirk)
        };
    }

    /// An empty reply to `request`.
    pub fn draft(&self, request: &Request<'_>) -> Draft {
        let may_be_prefilled = self.quirks.lock().has(Quirk::PrefilledThink);
        Draft::new(markup::Filter::new(
            may_be_prefilled,
            !request.prefix.tools.is_empty(),
        ))
    }

    fn encode_options(&self, thinking: Thinking, edited: bool) -> String {
        let mut fields = fields_of(self.wire.options(self));
        merge(&mut fields, self.thinking_fields(thinking));
        merge(&mut fields, self.config.body.clone());
        self.wire.adjust(self, edited, &mut fields);
        fields
            .into_iter()
            .map(|(key, value)| format!(",{}:{value}", Value::from(key)))
            .collect()
    }

    fn thinking_fields(&self, thinking: Thinking) -> Fields {
        match (&self.config.thinking, thinking) {
            (Some(own), _) => own.of(thinking),
            (None, Thinking::Auto) => Fields::new(),
            (None, Thinking::Off) => fields_of(self.wire.effort("none")),
            (None, Thinking::Low) => fields_of(self.wire.effort("low")),
            (None, Thinking::Medium) => fields_of(self.wire.effort("medium")),
            (None, Thinking::High) => fields_of(self.wire.effort("high")),
        }
    }

    fn options(&self, request: &Request<'_>) -> &str {
        let found = self
            .options
            .iter()
            .find(|(mode, edited, _)| (*mode, *edited) == (request.thinking, request.edited));
        found.map_or("", |(.., options)| options)
    }

    /// The tool to insist on, if this model can be told.
    fn forced_tool<'a>(&self, request: &Request<'a>) -> Option<&'a str> {
        let offered = |name: &&str| request.prefix.tools.iter().any(|tool| tool.name == *name);
        request
            .force_tool
            .filter(|_| self.config.force_tool == Some(true))
            .filter(offered)
    }
}

fn fields_of(value: Value) -> Fields {
    match value {
        Value::Object(fields) => fields,
        _ => Fields::new(),
    }
}

/// Writes the field that lists the tools, and a comma, if there are any. `write` adds one to the list.
fn write_tools(out: &mut Writer<'_>, prefix: &Prefix, write: impl Fn(&mut Json<'_>, &ToolSpec)) {
    if !prefix.tools.is_empty() {
        out.raw(r#""tools":["#);
        for tool in &prefix.tools {
            if out.has_quirk(Quirk::SimpleSchemas) {
                write(
                    out,
                    &ToolSpec {
                        parameters: schema::simplify(&tool.parameters).into(),
                        ..tool.clone()
                    },
                );
            } else {
                write(out, tool);
            }
        }
        out.raw("],");
    }
}

/// OpenAI takes 64 characters at most, and has no need of a session's name.
fn write_cache_key(out: &mut Json<'_>, key: &str) {
    if !key.is_empty() {
        out.raw(r#","prompt_cache_key":"#).value(&format!(
            "{:016x}",
            xxhash_rust::xxh3::xxh3_64(key.as_bytes())
        ));
    }
}
