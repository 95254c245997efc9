//! A message for a person: a code and its arguments.

use std::{
    borrow::Cow,
    collections::BTreeMap,
    fmt,
    ops::Deref,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use fluent_bundle::{FluentArgs, FluentValue};
use serde::{Deserialize, Serialize};

use crate::{catalog::Wording, language::Language};

/// Something to tell a person, which is put into their language when it is shown.
///
/// It displays and dereferences as English. A text that was stored keeps the English that it had then, whatever the
/// catalogue says later. One that is made from a string has no code, and reads the same in every language.
#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "Stored", into = "Stored")]
pub struct Text(Arc<Parts>);

struct Parts {
    code: Option<Cow<'static, str>>,
    arguments: Arguments,
    /// Worded on first use, so that an error which nobody reads costs no look-up.
    english: OnceLock<String>,
}

/// The arguments of a [`Text`], by name.
pub type Arguments = BTreeMap<Cow<'static, str>, Argument>;

/// A value that a message is filled in with.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(untagged)]
pub enum Argument {
    /// A count, which may choose between singular and plural.
    Number(u64),
    /// A name, a path or someone else's words, which are never translated.
    String(String),
    /// Texts that are shown one to a line.
    #[cfg_attr(feature = "openapi", schema(no_recursion))]
    Lines(Vec<Text>),
    /// Another text, such as a cause.
    #[cfg_attr(feature = "openapi", schema(no_recursion))]
    Text(Text),
}

/// Something to tell a person: the English, and the code and arguments from which other languages are worded.
#[derive(Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub(crate) struct Stored {
    /// In English.
    pub text: String,
    /// Its code in the catalogue. Without one, `text` is shown in every language.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub code: Option<String>,
    /// What the message is filled in with.
    #[serde(default, skip_serializing_if = "Arguments::is_empty")]
    #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, Argument>))]
    pub args: Arguments,
}

impl Text {
    /// Use [`text!`](crate::text!), whose codes and arguments a test compares with the catalogue.
    #[doc(hidden)]
    pub fn new<const N: usize>(
        code: &'static str,
        arguments: [(&'static str, Argument); N],
    ) -> Self {
        let arguments = arguments.map(|(name, value)| (name.into(), value));
        Self::coded(code.into(), arguments.into())
    }

    fn coded(code: Cow<'static, str>, arguments: Arguments) -> Self {
        Self(Arc::new(Parts {
            code: Some(code),
            arguments,
            english: OnceLock::new(),
        }))
    }

    /// Several texts as one, each on its own line.
    pub fn from_lines(lines: impl IntoIterator<Item = Self>) -> Self {
        let lines: Vec<Self> = lines.into_iter().collect();
        match &lines[..] {
            [only] => only.clone(),
            _ => crate::text!("text-lines", lines),
        }
    }

    /// Its stable code, unless it was made from a string.
    pub fn code(&self) -> Option<&str> {
        self.0.code.as_deref()
    }

    /// What it is filled in with.
    pub fn arguments(&self) -> &Arguments {
        &self.0.arguments
    }

    /// In English, as models and logs get it.
    pub fn as_str(&self) -> &str {
        self.0.english.get_or_init(|| {
            self.format(Language::En)
                .unwrap_or_else(|| self.code().unwrap_or_default().to_owned())
        })
    }

    /// In a person's language. It is in English if the catalogue does not have its code, or needs other arguments.
    pub fn translate(&self, language: Language) -> String {
        let translation = match language {
            Language::En => None,
            other => self.format(other),
        };
        translation.unwrap_or_else(|| self.as_str().to_owned())
    }

    /// As a member of a team is told it. Wherever the catalogue has a `.member` wording, that takes the place of a cure
    /// which only the operator can apply, and the arguments that it does not use are left out.
    pub fn for_member(&self) -> Self {
        let Some(code) = self.code() else {
            return self.clone();
        };
        let mut arguments: Arguments = self
            .arguments()
            .iter()
            .map(|(name, value)| (name.clone(), value.for_member()))
            .collect();
        let member_code = format!("{code}.member");
        match Wording::find(&member_code, Language::En) {
            Some(wording) => {
                let used = wording.variables();
                arguments.retain(|name, _| used.contains(&**name));
                Self::coded(member_code.into(), arguments)
            }
            None if arguments == *self.arguments() => self.clone(),
            None => Self::coded(code.to_owned().into(), arguments),
        }
    }

    fn format(&self, language: Language) -> Option<String> {
        let arguments: FluentArgs<'_> = self
            .arguments()
            .iter()
            .map(|(name, value)| (&**name, value.to_fluent(language)))
            .collect();
        Wording::find(self.code()?, language)?.format(&arguments)
    }
}

impl Argument {
    fn to_fluent(&self, language: Language) -> FluentValue<'_> {
        match self {
            Self::Number(number) => number.into(),
            Self::String(string) => string.as_str().into(),
            Self::Text(text) => text.translate(language).into(),
            Self::Lines(lines) => {
                let lines: Vec<_> = lines.iter().map(|line| line.translate(language)).collect();
                lines.join("\n").into()
            }
        }
    }

    fn for_member(&self) -> Self {
        match self {
            Self::Text(text) => Self::Text(text.for_member()),
            Self::Lines(lines) => Self::Lines(lines.iter().map(Text::for_member).collect()),
            Self::Number(_) | Self::String(_) => self.clone(),
        }
    }
}

impl From<Stored> for Text {
    fn from(stored: Stored) -> Self {
        Self(Arc::new(Parts {
            code: stored.code.map(Cow::Owned),
            arguments: stored.args,
            english: stored.text.into(),
        }))
    }
}

impl From<Text> for Stored {
    fn from(text: Text) -> Self {
        Self {
            text: text.as_str().to_owned(),
            code: text.code().map(str::to_owned),
            args: text.arguments().clone(),
        }
    }
}

impl From<String> for Text {
    fn from(text: String) -> Self {
        Self::from(Stored {
            text,
            code: None,
            args: Arguments::new(),
        })
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl fmt::Display for Text {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(formatter)
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(formatter)
    }
}

impl std::error::Error for Text {}

/// Texts are compared by code and arguments, which outlast a rewording, and by their English if one has no code.
impl PartialEq for Text {
    fn eq(&self, other: &Self) -> bool {
        match (self.code(), other.code()) {
            (Some(ours), Some(theirs)) => ours == theirs && self.arguments() == other.arguments(),
            _ => self.as_str() == other.as_str(),
        }
    }
}

impl Eq for Text {}

impl PartialEq<str> for Text {
    fn eq(&self, other: &str) -> bool {
        self.as_str() == other
    }
}

impl PartialEq<&str> for Text {
    fn eq(&self, other: &&str) -> bool {
        self.as_str() == *other
    }
}

#[cfg(feature = "openapi")]
impl utoipa::PartialSchema for Text {
    fn schema() -> utoipa::openapi::RefOr<utoipa::openapi::Schema> {
        Stored::schema()
    }
}

#[cfg(feature = "openapi")]
impl utoipa::ToSchema for Text {
    fn schemas(schemas: &mut Vec<(String, utoipa::openapi::RefOr<utoipa::openapi::Schema>)>) {
        Stored::schemas(schemas);
    }
}

/// A value that [`text!`](crate::text!) takes as an argument.
pub trait ToArgument {
    /// The argument that stands for it.
    fn to_argument(&self) -> Argument;
}

impl<T: ToArgument + ?Sized> ToArgument for &T {
    fn to_argument(&self) -> Argument {
        (**self).to_argument()
    }
}

impl ToArgument for Text {
    fn to_argument(&self) -> Argument {
        match self.code() {
            Some(_) => Argument::Text(self.clone()),
            None => Argument::String(self.to_string()),
        }
    }
}

impl ToArgument for Vec<Text> {
    fn to_argument(&self) -> Argument {
        Argument::Lines(self.clone())
    }
}

macro_rules! arguments {
    ($($kind:ty),+ => |$value:ident| $argument:expr) => {
        $(impl ToArgument for $kind {
            fn to_argument(&self) -> Argument {
                let $value = self;
                $argument
            }
        })+
    };
}

arguments!(u64 => |number| Argument::Number(*number));
arguments!(u16, u32, usize => |number| Argument::Number(*number as u64));
arguments!(str, String, Arc<str>, Cow<'_, str>, std::io::Error => |words| Argument::String(words.to_string()));
arguments!(Path, PathBuf => |path| Argument::String(path.display().to_string()));
