//! The one settings schema, which validates every change and drives every front end.

pub use depute_text::Language;
use depute_text::{Text, text};
use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Map, Value};

use crate::message::Thinking;

/// A user's settings, as they are in force.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Settings {
    /// Calls in flight on the shared model. 0 is no limit.
    pub llm_max_concurrent: usize,
    /// Calls in flight on the user's own model.
    pub llm_max_concurrent_personal: usize,
    /// Sub-agents that one parent runs at once. Unset, it follows the limit on calls.
    pub subagent_max_concurrent: Option<usize>,
    /// Tokens in one request. Unset, it is the model's size.
    pub max_context: Option<u64>,
    /// The shared model, as `provider/model`. Unset, it is the operator's.
    pub model: Option<String>,
    /// How hard the model reasons.
    pub thinking_mode: Thinking,
    /// What happens to a history that outgrows `max_context`.
    pub context_mode: ContextMode,
    /// The language of the front ends.
    pub language: Language,
    /// Who may merge background work.
    pub review: Reviewer,
}

/// What happens to a history that outgrows its context.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum ContextMode {
    /// The model summarises the older part.
    Summarize,
    /// The older part is cut down without a model call.
    Trim,
    /// The run fails.
    Off,
}

/// Who may merge background work that changes files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum Reviewer {
    /// The lead, or a person.
    Lead,
    /// Only a person.
    User,
}

/// What people call a setting or one of its values. It is serialised as its wording in each language.
#[derive(Clone, Copy, Debug)]
pub struct Label(fn() -> Text);

impl Label {
    /// Its entry in the catalogue.
    pub fn text(self) -> Text {
        self.0()
    }
}

impl Serialize for Label {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let text = self.text();
        serializer.collect_map(Language::ALL.map(|language| (language, text.translate(language))))
    }
}

#[cfg(feature = "openapi")]
impl utoipa::PartialSchema for Label {
    fn schema() -> utoipa::openapi::RefOr<utoipa::openapi::Schema> {
        let add = |label: utoipa::openapi::ObjectBuilder, language: Language| {
            label
                .property(language.tag(), String::schema())
                .required(language.tag())
        };
        Language::ALL
            .into_iter()
            .fold(Default::default(), add)
            .into()
    }
}

#[cfg(feature = "openapi")]
impl utoipa::ToSchema for Label {}

/// One setting.
#[derive(Clone, Copy, Debug, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Field {
    /// Its name.
    pub key: &'static str,
    /// What people call it.
    pub label: Label,
    /// `general`, `model` or `concurrency`.
    pub category: &'static str,
    /// The values that it takes.
    #[serde(flatten)]
    pub kind: Kind,
}

/// The values that a setting takes.
#[derive(Clone, Copy, Debug, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Kind {
    /// A whole number, where 0 is no limit.
    Limit {
        /// The least that it may be, apart from 0.
        min: u64,
        /// The most.
        max: u64,
        /// Those that a front end offers.
        options: &'static [u64],
        /// None means that it follows something else.
        default: Option<u64>,
    },
    /// One of a few words.
    Choice {
        /// Each with its label.
        options: &'static [(&'static str, Label)],
        /// One of them.
        default: &'static str,
    },
    /// A model, as `provider/model`.
    Model,
}

const fn at_once(key: &'static str, label: Label, default: Option<u64>) -> Field {
    let kind = Kind::Limit {
        min: 1,
        max: 100_000,
        options: &[1, 2, 3, 5, 8, 10, 0],
        default,
    };
    Field {
        key,
        label,
        category: "concurrency",
        kind,
    }
}

const fn choice(
    key: &'static str,
    label: Label,
    category: &'static str,
    options: &'static [(&str, Label)],
) -> Field {
    Field {
        key,
        label,
        category,
        kind: Kind::Choice {
            options,
            default: options[0].0,
        },
    }
}

/// Every setting.
pub const SCHEMA: &[Field] = &[
    at_once(
        "llm_max_concurrent",
        Label(|| text!("setting-shared-calls")),
        Some(5),
    ),
    at_once(
        "llm_max_concurrent_personal",
        Label(|| text!("setting-personal-calls")),
        Some(3),
    ),
    at_once(
        "subagent_max_concurrent",
        Label(|| text!("setting-sub-agents")),
        None,
    ),
    Field {
        key: "model",
        label: Label(|| text!("setting-model")),
        category: "model",
        kind: Kind::Model,
    },
    Field {
        key: "max_context",
        label: Label(|| text!("setting-max-context")),
        category: "model",
        kind: Kind::Limit {
            min: 4_000,
            max: 100_000_000,
            options: &[32_000, 64_000, 128_000, 200_000, 1_000_000],
            default: None,
        },
    },
    choice(
        "thinking_mode",
        Label(|| text!("setting-thinking")),
        "model",
        &[
            ("auto", Label(|| text!("setting-thinking-auto"))),
            ("off", Label(|| text!("setting-thinking-off"))),
            ("low", Label(|| text!("setting-thinking-low"))),
            ("medium", Label(|| text!("setting-thinking-medium"))),
            ("high", Label(|| text!("setting-thinking-high"))),
        ],
    ),
    choice(
        "context_mode",
        Label(|| text!("setting-context")),
        "general",
        &[
            ("summarize", Label(|| text!("setting-context-summarize"))),
            ("trim", Label(|| text!("setting-context-trim"))),
            ("off", Label(|| text!("setting-context-off"))),
        ],
    ),
    choice(
        "language",
        Label(|| text!("setting-language")),
        "general",
        &[
            ("en", Label(|| text!("setting-language-en"))),
            ("zh", Label(|| text!("setting-language-zh"))),
        ],
    ),
    choice(
        "review",
        Label(|| text!("setting-review")),
        "general",
        &[
            ("lead", Label(|| text!("setting-review-lead"))),
            ("user", Label(|| text!("setting-review-user"))),
        ],
    ),
];

impl Field {
    /// The setting with this key, or a sentence that lists them.
    pub fn find(key: &str) -> Result<&'static Self, Text> {
        SCHEMA.iter().find(|field| field.key == key).ok_or_else(|| {
            let keys: Vec<_> = SCHEMA.iter().map(|field| field.key).collect();
            text!("setting-unknown", key, keys = keys.join(", "))
        })
    }

    /// A value as a person types it. `default` unsets it.
    pub fn parse(&self, text: &str) -> Value {
        match (text.trim(), self.kind) {
            ("default", _) => Value::Null,
            (text, Kind::Limit { .. }) => text
                .parse::<u64>()
                .map_or_else(|_| text.into(), Value::from),
            (text, _) => text.into(),
        }
    }

    /// Whether the setting can take `value`. Null unsets it.
    pub fn check(&self, value: &Value) -> Result<(), Text> {
        let (valid, expected) = match self.kind {
            Kind::Limit { min, max, .. } => (
                value
                    .as_u64()
                    .is_some_and(|number| number == 0 || (min..=max).contains(&number)),
                text!("setting-expects-number", min, max),
            ),
            Kind::Choice { options, .. } => {
                let words: Vec<_> = options.iter().map(|(word, _)| *word).collect();
                (
                    value.as_str().is_some_and(|word| words.contains(&word)),
                    text!("setting-expects-word", words = words.join(", ")),
                )
            }
            Kind::Model => {
                let parts = value
                    .as_str()
                    .filter(|id| id.len() <= 200 && !id.contains(char::is_control));
                let parts = parts.and_then(|id| id.split_once('/'));
                (
                    parts
                        .is_some_and(|(provider, model)| !provider.is_empty() && !model.is_empty()),
                    text!("setting-expects-model"),
                )
            }
        };
        if valid || value.is_null() {
            return Ok(());
        }
        Err(text!(
            "setting-bad-value",
            key = self.key,
            expected,
            value = crate::text::headline(&value.to_string(), 60)
        ))
    }

    fn default(&self) -> Value {
        match self.kind {
            Kind::Limit { default, .. } => default.into(),
            Kind::Choice { default, .. } => default.into(),
            Kind::Model => Value::Null,
        }
    }
}

/// Whether a limit passes a ceiling, where 0 is no limit.
pub fn exceeds(limit: u64, ceiling: u64) -> bool {
    ceiling != 0 && (limit == 0 || limit > ceiling)
}

/// `limit`, held under the operator's ceiling for the setting `key`.
pub fn capped(key: &str, limit: u64, ceilings: &Map<String, Value>) -> u64 {
    let ceiling = ceilings.get(key).and_then(Value::as_u64).unwrap_or(0);
    if exceeds(limit, ceiling) {
        ceiling
    } else {
        limit
    }
}

impl Settings {
    /// The user's `chosen` values, else the operator's `defaults`, else the schema's, all held under the `ceilings`.
    pub fn resolve(
        chosen: &Map<String, Value>,
        defaults: &Map<String, Value>,
        ceilings: &Map<String, Value>,
    ) -> Self {
        let value = |field: &Field| {
            let set = [chosen, defaults]
                .into_iter()
                .filter_map(|values| values.get(field.key));
            let value = set
                .into_iter()
                .find(|value| !value.is_null() && field.check(value).is_ok());
            let value = value.cloned().unwrap_or_else(|| field.default());
            value
                .as_u64()
                .map_or(value, |limit| capped(field.key, limit, ceilings).into())
        };
        let values = SCHEMA
            .iter()
            .map(|field| (field.key.to_owned(), value(field)))
            .collect();
        serde_json::from_value(Value::Object(values)).expect("the schema and the struct agree")
    }

    /// The settings that `edit` changes, by key, with their new values.
    pub fn changes_by(&self, edit: impl FnOnce(&mut Self)) -> Map<String, Value> {
        let mut edited = self.clone();
        edit(&mut edited);
        let [before, after] = [self, &edited].map(|settings| serde_json::json!(settings));
        let changed = SCHEMA
            .iter()
            .filter(|field| before[field.key] != after[field.key]);
        changed
            .map(|field| (field.key.to_owned(), after[field.key].clone()))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn map(value: Value) -> Map<String, Value> {
        serde_json::from_value(value).unwrap()
    }

    #[test]
    fn every_option_of_the_schema_resolves_to_itself() {
        for field in SCHEMA {
            let options: Vec<Value> = match field.kind {
                Kind::Limit { options, .. } => options.iter().map(|number| json!(number)).collect(),
                Kind::Choice { options, .. } => {
                    options.iter().map(|(word, _)| json!(word)).collect()
                }
                Kind::Model => vec![json!("a/b")],
            };
            for option in options {
                let settings =
                    Settings::resolve(&map(json!({ field.key: option })), &Map::new(), &Map::new());
                assert_eq!(json!(settings)[field.key], option);
            }
        }
    }

    #[test]
    fn a_ceiling_holds_down_choices_defaults_and_no_limit() {
        let ceilings = map(json!({ "llm_max_concurrent": 4, "llm_max_concurrent_personal": 2 }));
        let settings = Settings::resolve(
            &map(json!({ "llm_max_concurrent": 0 })),
            &Map::new(),
            &ceilings,
        );
        assert_eq!(
            (
                settings.llm_max_concurrent,
                settings.llm_max_concurrent_personal
            ),
            (4, 2)
        );
    }

    #[test]
    fn nonsense_is_refused_with_what_would_do() {
        let field = Field::find("llm_max_concurrent").unwrap();
        for typed in ["many", "-1", "2.5", "100001"] {
            assert!(
                field
                    .check(&field.parse(typed))
                    .unwrap_err()
                    .contains("a whole number from 1 to 100000")
            );
        }
        assert!(Field::find("colour").unwrap_err().contains("thinking_mode"));
    }
}
