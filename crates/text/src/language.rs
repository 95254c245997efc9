//! The languages that the catalogue has.

use serde::{Deserialize, Serialize};

/// A language of the front ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum Language {
    /// English.
    En,
    /// Chinese.
    Zh,
}

impl Language {
    /// Every language, in the order of the variants.
    pub const ALL: [Self; 2] = [Self::En, Self::Zh];

    /// Its language tag, which is also the name of its folder in the catalogue.
    pub fn tag(self) -> &'static str {
        match self {
            Self::En => "en",
            Self::Zh => "zh",
        }
    }
}
