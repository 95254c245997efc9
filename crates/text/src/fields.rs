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

/// An error in English, with its code and arguments, if there was one.
#[derive(Default, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct OptionalErrorText {
    /// In English.
    error: Option<String>,
    /// Its code in the catalogue, if it has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    error_code: Option<String>,
    /// What the message is filled in with.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, Argument>))]
    error_args: Arguments,
}

/// For an `Option<Text>` that is called `error`, which is null when there is none.
pub mod optional_error {
    use super::*;

    /// Writes the three fields.
    pub fn serialize<S: Serializer>(text: &Option<Text>, serializer: S) -> Result<S::Ok, S::Error> {
        match text {
            Some(text) => error::serialize(text, serializer),
            None => OptionalErrorText::default().serialize(serializer),
        }
    }

    /// Reads them.
    pub fn deserialize<'de, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<Option<Text>, D::Error> {
        let fields = OptionalErrorText::deserialize(deserializer)?;
        Ok(fields.error.map(|text| {
            Text::from(Stored {
                text,
                code: fields.error_code,
                args: fields.error_args,
            })
        }))
    }
}
