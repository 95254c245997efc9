//! Words for a person whose language is not known.

use depute::{Text, core::settings::Language};

pub fn in_every_language(text: &Text, separator: &str) -> String {
    Language::ALL
        .map(|language| text.translate(language))
        .join(separator)
}
