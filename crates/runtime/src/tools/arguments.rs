//! Describing and reading a call's arguments, both from their type.
//!
//! Some models write every argument as a string, which is given the type that it stands for.

use std::collections::BTreeMap;

use depute_core::{message::ToolSpec, text};
use schemars::{JsonSchema, Schema, generate::SchemaSettings, transform::RecursiveTransform};
use serde::de::{self, DeserializeOwned, IgnoredAny};
use serde_json::Value;

use super::{Tool, ToolResult};

const NAMED_UNKNOWN: usize = 10;

/// A tool that takes these `Arguments`, as a model is told of it.
pub(crate) fn spec<Arguments: JsonSchema>(name: &str, description: &str) -> ToolSpec {
    ToolSpec {
        name: name.into(),
        description: description.into(),
        parameters: schema_of::<Arguments>().into(),
    }
}

/// The JSON Schema of a type, in the short form that models are shown.
pub(crate) fn schema_of<T: JsonSchema>() -> Value {
    let mut settings = SchemaSettings::draft07().with_transform(RecursiveTransform(simplify));
    settings.inline_subschemas = true;
    settings.meta_schema = None;
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    schema.remove("title");
    schema.to_value()
}

/// Removes what only mirrors Rust's types. It costs tokens in every request, and some providers refuse it.
fn simplify(schema: &mut Schema) {
    if schema.get("type").is_some_and(|kind| *kind == "object") {
        let required = schema
            .get("required")
            .and_then(Value::as_array)
            .cloned()
            .unwrap_or_default();
        let properties = schema
            .get_mut("properties")
            .and_then(Value::as_object_mut)
            .into_iter()
            .flatten();
        for (_, optional) in
            properties.filter(|(name, _)| !required.iter().any(|required| required == *name))
        {
            if let Some([kind, null]) = optional
                .get("type")
                .and_then(Value::as_array)
                .map(Vec::as_slice)
                && null == "null"
                && optional.get("enum").is_none()
            {
                optional["type"] = kind.clone();
            }
        }
    }
    if schema
        .get("type")
        .is_some_and(|kind| *kind == "integer" || *kind == "number")
    {
        schema.remove("format");
        if schema.get("minimum").is_some_and(|minimum| minimum == 0) {
            schema.remove("minimum");
        }
    }
}

/// A call's arguments, or what the model must fix in them.
pub(crate) fn parse<T: DeserializeOwned>(arguments: &str) -> ToolResult<T> {
    // Serde would read an array as a struct's fields in order.
    if !arguments.trim_start().starts_with('{') {
        return Err("The arguments must be a JSON object. Fix them and call again.".into());
    }
    serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(arguments)).or_else(
        |error| {
            let name = error.path().to_string();
            let cause = error.to_string();
            match coerce_one(arguments, &name, &cause) {
                Some(arguments) => parse(&arguments),
                None => Err(format!(
                    "The arguments are not valid ({}). Fix them and call again.",
                    text::shorten(&cause, 400, None)
                )),
            }
        },
    )
}

/// Every name under which a struct takes an argument, with its aliases. Other types, such as maps, may take any.
pub(crate) fn names_of<T: DeserializeOwned>() -> Option<&'static [&'static str]> {
    struct Asker<'a>(&'a mut Option<&'static [&'static str]>);

    impl<'de> de::Deserializer<'de> for Asker<'_> {
        type Error = de::value::Error;

        fn deserialize_any<V: de::Visitor<'de>>(self, _: V) -> Result<V::Value, Self::Error> {
            Err(de::Error::custom(""))
        }

        fn deserialize_struct<V: de::Visitor<'de>>(
            self,
            _: &'static str,
            fields: &'static [&'static str],
            visitor: V,
        ) -> Result<V::Value, Self::Error> {
            *self.0 = Some(fields);
            self.deserialize_any(visitor)
        }

        serde::forward_to_deserialize_any! {
            bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf option unit unit_struct
            newtype_struct seq tuple tuple_struct map enum identifier ignored_any
        }
    }

    let mut names = None;
    let _ = T::deserialize(Asker(&mut names));
    names
}

/// A note on the arguments that `tool` passes over, or the model would trust a result that took no account of them.
pub(crate) fn note_on_unknown(tool: &dyn Tool, arguments: &str) -> Option<String> {
    let known = tool.argument_names()?;
    let given: BTreeMap<String, IgnoredAny> = serde_json::from_str(arguments).ok()?;
    let unknown = given.keys().filter(|name| !known.contains(&name.as_str()));
    let unknown: Vec<_> = unknown
        .take(NAMED_UNKNOWN)
        .map(|name| text::headline(name, 40))
        .collect();
    if unknown.is_empty() {
        return None;
    }
    let ToolSpec {
        name, parameters, ..
    } = tool.spec();
    let offered = parameters["properties"].as_object().into_iter().flatten();
    let offered: Vec<_> = offered.map(|(name, _)| name.as_str()).collect();
    Some(format!(
        "[Ignored, because {name} has no such argument: {}. It takes {}.]",
        unknown.join(", "),
        if offered.is_empty() {
            "none".into()
        } else {
            offered.join(", ")
        }
    ))
}

/// Converts the argument that failed for that `cause`, if it failed for being a string.
fn coerce_one(arguments: &str, name: &str, cause: &str) -> Option<String> {
    let mut arguments: Value = serde_json::from_str(arguments).ok()?;
    let argument = arguments
        .get_mut(name)
        .filter(|_| cause.contains("invalid type: string"))?;
    *argument = unquote(argument.as_str()?, cause.contains("expected a sequence"))?;
    Some(arguments.to_string())
}

/// What `text` stands for in a place that takes no string.
pub(super) fn unquote(text: &str, wants_list: bool) -> Option<Value> {
    match serde_json::from_str(text) {
        Ok(list @ Value::Array(_)) => Some(list),
        _ if wants_list => Some(Value::from_iter(given(Some(text.into())))),
        Ok(Value::String(_)) => None,
        Ok(value) => Some(value),
        Err(_) => text.is_empty().then_some(Value::Null),
    }
}

/// Some models fill every optional argument, with an empty string if they have nothing to say.
pub(crate) fn given(argument: Option<String>) -> Option<String> {
    argument.filter(|text| !text.trim().is_empty())
}
