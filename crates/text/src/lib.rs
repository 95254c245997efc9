//! All that depute says to people, in each of its languages.
//!
//! The wording is in the Fluent files under `catalog/`. Code names a message with [`text!`], and the resulting
//! [`Text`] can be stored, sent, and later shown to each reader in their own language.
//!
//! ```
//! use depute_text::{Language, text};
//!
//! let error = text!("session-missing", name = "notes");
//! assert_eq!(error.code(), Some("session-missing"));
//! assert!(error.to_string().starts_with("There is no session \"notes\""));
//! assert!(error.translate(Language::Zh).starts_with("没有会话"));
//! ```

mod catalog;
pub mod fields;
mod language;
mod text;

pub use crate::{
    language::Language,
    text::{Argument, Arguments, Text, ToArgument},
};

/// A [`Text`] from the catalogue: `text!("goal-dropped", goal = name)`. `name` alone is short for `name = name`.
#[macro_export]
macro_rules! text {
    ($code:literal $(, $name:ident $(= $value:expr)?)* $(,)?) => {
        $crate::Text::new($code, [$((stringify!($name), $crate::argument!($name $(, $value)?))),*])
    };
}

/// Like [`text!`], but put into a language at once: `tr!(language, "goal-dropped", goal = name)` is a `String`.
#[macro_export]
macro_rules! tr {
    ($language:expr, $($message:tt)+) => {
        $crate::text!($($message)+).translate($language)
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! argument {
    ($name:ident) => {
        $crate::ToArgument::to_argument(&$name)
    };
    ($name:ident, $value:expr) => {
        $crate::ToArgument::to_argument(&$value)
    };
}
