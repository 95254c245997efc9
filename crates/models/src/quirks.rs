//! Rules that some servers add to their wire format.
//!
//! A model is also served by gateways and under other names, so a rule is known from the model's family, or else
//! learned from the first refusal that names it.

use serde::Deserialize;

/// A way in which a model's requests or replies differ from the plain format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Quirk {
    /// A call id must be nine letters or digits.
    ShortCallIds,
    /// Chat: a user's message may not follow a tool's.
    NoUserAfterTool,
    /// Chat: a user's message may follow neither a tool's nor another user's.
    AlternatingRoles,
    /// Chat: `stream_options` is refused.
    NoStreamOptions,
    /// Tools may use only a small part of JSON Schema.
    SimpleSchemas,
    /// The prompt may end with `<think>`, so that a reply starts with reasoning that has only a closing tag.
    PrefilledThink,
}

/// Found in a model's name, in lower case.
const FAMILIES: &[(&[&str], &[Quirk])] = &[
    (
        &[
            "mistral",
            "mixtral",
            "ministral",
            "magistral",
            "codestral",
            "devstral",
            "pixtral",
        ],
        &[Quirk::ShortCallIds, Quirk::NoUserAfterTool],
    ),
    (&["kimi", "moonshot"], &[Quirk::SimpleSchemas]),
    (
        &["deepseek-r1", "qwq", "-thinking", "minimax-m2"],
        &[Quirk::PrefilledThink],
    ),
];

/// Found in a refusal, in lower case.
const REFUSAL_PHRASES: &[(&str, Quirk)] = &[
    ("with a length of 9", Quirk::ShortCallIds),
    ("alphanumeric strings with length 9", Quirk::ShortCallIds),
    ("role 'user' after role 'tool'", Quirk::NoUserAfterTool),
    ("roles must alternate", Quirk::AlternatingRoles),
    (r#"["body","stream_options""#, Quirk::NoStreamOptions),
    ("moonshot flavored json schema", Quirk::SimpleSchemas),
];

/// A set of quirks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Quirks(u8);

impl Quirks {
    /// Those of the family that the model's name belongs to.
    pub fn of_family(name: &str) -> Self {
        let name = name.to_lowercase();
        let families = FAMILIES
            .iter()
            .filter(|(words, _)| words.iter().any(|word| name.contains(word)));
        families
            .flat_map(|(_, quirks)| quirks.iter().copied())
            .collect()
    }

    /// Those that a refusal asks for.
    pub fn named_in(refusal: &str) -> Self {
        // Gateways quote the refusal in JSON, and some escape its apostrophes.
        let refusal = refusal
            .replace("\\u0027", "'")
            .replace('\\', "")
            .to_lowercase();
        REFUSAL_PHRASES
            .iter()
            .filter(|(sign, _)| refusal.contains(sign))
            .map(|(_, quirk)| *quirk)
            .collect()
    }

    pub fn has(self, quirk: Quirk) -> bool {
        self.0 & Self::from(quirk).0 != 0
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn without(self, quirk: Quirk) -> Self {
        Self(self.0 & !Self::from(quirk).0)
    }
}

impl From<Quirk> for Quirks {
    fn from(quirk: Quirk) -> Self {
        Self(1 << quirk as u8)
    }
}

impl FromIterator<Quirk> for Quirks {
    fn from_iter<I: IntoIterator<Item = Quirk>>(quirks: I) -> Self {
        quirks
            .into_iter()
            .map(Self::from)
            .fold(Self::default(), Self::union)
    }
}
