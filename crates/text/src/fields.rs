//! A [`Text`] as a string field of JSON, with its code and arguments beside it.
//!
//! A field with `#[serde(flatten, with = "fields::error")]` is written as `error`, `error_code` and `error_args`.
//! A reader that knows only the string still finds it, and a string that stands alone is read as a text with no code.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

#[cfg(feature = "openapi")]
use crate::text::Argument;
use crate::text::{Arguments, Stored, Text};

/// Defines a module for `#[serde(with)]`, and the type that describes its three fields.
macro_rules! field {
    ($module:ident, $fields:ident, $name:ident, $code:ident, $args:ident) => {
        /// A text in English, with its code and arguments.
        #[derive(Serialize, Deserialize)]
        #[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
        pub struct $fields {
            /// In English.
            $name: String,
            /// Its code in the catalogue, if it has one.
            #[serde(default, skip_serializing_if = "Option::is_none")]
            $code: Option<String>,
            /// What the message is filled in with.
            #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
            #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, Argument>))]
            $args: Arguments,
        }

        #[doc = concat!("For a [`Text`] that is called `", stringify!($name), "`.")]
        pub mod $module {
            use super::*;

            /// Writes the three fields.
            pub fn serialize<S: Serializer>(text: &Text, serializer: S) -> Result<S::Ok, S::Error> {
                let Stored { text, code, args } = text.clone().into();
                let fields = $fields {
                    $name: text,
                    $code: code,
                    $args: args,
                };
                fields.serialize(serializer)
            }

            /// Reads them.
            pub fn deserialize<'de, D: Deserializer<'de>>(
                deserializer: D,
            ) -> Result<Text, D::Error> {
                let fields = $fields::deserialize(deserializer)?;
                Ok(Text::from(Stored {
                    text: fields.$name,
                    code: fields.$code,
                    args: fields.$args,
                }))
            }
        }
    };
}

field!(error, ErrorText, error, error_code, error_args);
field!(reason, ReasonText, reason, reason_code, reason_args);
field!(text, AnswerText, text, text_code, text_args);
field!(message, MessageText, message, message_code, message_args);

/// Like `field!`, for an `Option<Text>`, whose string is null when there is none.
macro_rules! optional_field {
    ($module:ident, $fields:ident, $name:ident, $code:ident, $args:ident) => {
        /// A text in English, with its code and arguments, if there is one.
        #[derive(Default, Serialize, Deserialize)]
        #[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
        pub struct $fields {
            /// In English.
            $name: Option<String>,
            /// Its code in the catalogue, if it has one.
            #[serde(default, skip_serializing_if = "Option::is_none")]
            $code: Option<String>,
            /// What the message is filled in with.
            #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
            #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, Argument>))]
            $args: Arguments,
        }

        #[doc = concat!("For an `Option<Text>` that is called `", stringify!($name), "`.")]
        pub mod $module {
            use super::*;

            /// Writes the three fields.
            pub fn serialize<S: Serializer>(
                text: &Option<Text>,
                serializer: S,
            ) -> Result<S::Ok, S::Error> {
                let fields = text.clone().map(Stored::from).map(|stored| $fields {
                    $name: Some(stored.text),
                    $code: stored.code,
                    $args: stored.args,
                });
                fields.unwrap_or_default().serialize(serializer)
            }

            /// Reads them.
            pub fn deserialize<'de, D: Deserializer<'de>>(
                deserializer: D,
            ) -> Result<Option<Text>, D::Error> {
                let fields = $fields::deserialize(deserializer)?;
                Ok(fields.$name.map(|text| {
                    Text::from(Stored {
                        text,
                        code: fields.$code,
                        args: fields.$args,
                    })
                }))
            }
        }
    };
}

optional_field!(
    optional_error,
    OptionalErrorText,
    error,
    error_code,
    error_args
);
optional_field!(
    model_problem,
    ModelProblemText,
    model_problem,
    model_problem_code,
    model_problem_args
);
optional_field!(broken, BrokenText, broken, broken_code, broken_args);
