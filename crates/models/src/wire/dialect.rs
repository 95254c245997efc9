//! A wire format together with the settings and quirks of one model.

use depute_core::message::Thinking;
use parking_lot::Mutex;
use reqwest::Url;
use serde_json::Value;

use super::{
    chat, draft::Draft, format::Wire, heads::Heads, markup::Filter, messages, responses,
    settings::ModelSettings,
};
use crate::{
    Encoded, Format, ModelConfig, Request,
    config::{Fields, merge},
    quirks::{Quirk, Quirks},
};

/// A wire format as one model speaks it.
pub(crate) struct Dialect {
    pub wire: &'static dyn Wire,
    pub model: ModelSettings,
    /// Stored in an [`Encoded`], to tell whether its bytes were written for this dialect.
    pub(super) dialect_id: u64,
    /// The encoded options for each thinking mode, without and with an edited history.
    options: Vec<(Thinking, bool, String)>,
    pub(super) heads: Heads,
    /// The quirks that were known from the start, and those that the server has shown since.
    pub(super) quirks: Mutex<Quirks>,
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
        let is_openai = base_url
            .host_str()
            .is_some_and(|host| host.ends_with(".openai.com"));
        let dialect_id =
            xxhash_rust::xxh3::xxh3_64(format!("{id} {format:?} {base_url}").as_bytes());
        let quirks =
            Mutex::new(Quirks::of_family(&name).union(config.quirks.iter().copied().collect()));
        let mut dialect = Self {
            wire,
            model: ModelSettings {
                id,
                name,
                config,
                is_openai,
            },
            dialect_id,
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

    /// Adopts any quirk that `refusal` names. Returns whether the refused request lacked it, so that a retry may work.
    pub fn learn(&self, refusal: &str, refused: &Encoded) -> bool {
        let named = Quirks::named_in(refusal);
        let mut quirks = self.quirks.lock();
        *quirks = quirks.union(named);
        refused.quirks.union(named) != refused.quirks
    }

    /// Remembers whether the last reply started with reasoning that had no opening tag, as the next will likely do too.
    pub(super) fn set_prefilled(&self, prefilled: bool) {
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
        Draft::new(Filter::new(
            may_be_prefilled,
            !request.prefix.tools.is_empty(),
        ))
    }

    fn encode_options(&self, thinking: Thinking, edited: bool) -> String {
        let mut fields = fields_of(self.wire.options(&self.model));
        merge(&mut fields, self.thinking_fields(thinking));
        merge(&mut fields, self.model.config.body.clone());
        self.wire.adjust(&self.model, edited, &mut fields);
        fields
            .into_iter()
            .map(|(key, value)| format!(",{}:{value}", Value::from(key)))
            .collect()
    }

    fn thinking_fields(&self, thinking: Thinking) -> Fields {
        match (&self.model.config.thinking, thinking) {
            (Some(own), _) => own.of(thinking),
            (None, Thinking::Auto) => Fields::new(),
            (None, Thinking::Off) => fields_of(self.wire.effort("none")),
            (None, Thinking::Low) => fields_of(self.wire.effort("low")),
            (None, Thinking::Medium) => fields_of(self.wire.effort("medium")),
            (None, Thinking::High) => fields_of(self.wire.effort("high")),
        }
    }

    pub(super) fn options(&self, request: &Request<'_>) -> &str {
        let found = self
            .options
            .iter()
            .find(|(mode, edited, _)| (*mode, *edited) == (request.thinking, request.edited));
        found.map_or("", |(.., options)| options)
    }
}

fn fields_of(value: Value) -> Fields {
    match value {
        Value::Object(fields) => fields,
        _ => Fields::new(),
    }
}
