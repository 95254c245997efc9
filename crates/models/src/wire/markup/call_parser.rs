//! Parses tool calls from markup. The module `calls` lists the forms, and decides whether a text is meant as a call.

use depute_core::message::{ToolCall, ToolSpec};
use serde_json::Value;

use crate::{config::Fields, wire::limits::MAX_PARTS};

/// These start a call or a list of calls.
pub(super) const OPENING_WRAPPERS: &[&str] = &[
    "<tool_call>",
    "<tool_calls>",
    "<function_calls>",
    "<minimax:tool_call>",
    "[TOOL_CALLS]",
    "<|python_tag|>",
    "<|tool_calls_section_begin|>",
    "<|tool_call_begin|>",
    "<｜tool▁calls▁begin｜>",
    "<｜tool▁call▁begin｜>",
];

const CLOSING_WRAPPERS: &[&str] = &[
    "</tool_call>",
    "</tool_calls>",
    "</function_calls>",
    "</minimax:tool_call>",
    "<|eom_id|>",
    "<|tool_call_end|>",
    "<|tool_calls_section_end|>",
    "<｜tool▁call▁end｜>",
    "<｜tool▁calls▁end｜>",
    ";",
];

/// DeepSeek puts this in each tag, and in its newest models a space after it.
const DSML: &str = "｜DSML｜";

#[derive(Clone, Copy)]
pub(super) struct Parser<'a> {
    pub rest: &'a str,
    pub tools: &'a [ToolSpec],
}

impl<'a> Parser<'a> {
    /// Reads as many whole calls as there are, and stops after the last one's wrappers.
    pub fn calls(&mut self) -> Vec<ToolCall> {
        let mut calls = Vec::new();
        while calls.len() < MAX_PARTS {
            let mut ahead = *self;
            let mut is_wrapped = false;
            while ahead.wrapper("<", OPENING_WRAPPERS) {
                is_wrapped = true;
            }
            let Some(more) = ahead.call(is_wrapped) else {
                break;
            };
            while ahead.wrapper("</", CLOSING_WRAPPERS) {}
            calls.extend(more);
            *self = ahead;
        }
        calls.truncate(MAX_PARTS);
        calls
    }

    fn call(&mut self, is_wrapped: bool) -> Option<Vec<ToolCall>> {
        if self.rest.trim_start().starts_with(['{', '[']) {
            return match self.json()? {
                Value::Array(calls) => calls
                    .into_iter()
                    .map(|call| json_call(call, is_wrapped))
                    .collect(),
                call => Some(vec![json_call(call, is_wrapped)?]),
            };
        }
        let (name, arguments) = if self.eat("<function=") {
            let name = self.name();
            self.expect(">")?;
            (name, self.elements(name, "function")?)
        } else if self.tag("<", "invoke name=\"") {
            let name = self.name();
            self.expect("\"")?;
            let arguments = if self.eat("/>") {
                Fields::new()
            } else {
                self.expect(">")
                    .and_then(|()| self.elements(name, "invoke"))?
            };
            (name, arguments)
        } else if is_wrapped {
            self.named_call()?
        } else {
            return None;
        };
        Some(vec![tool_call(name, arguments)])
    }

    /// A name, then a separator and JSON, or GLM's pairs.
    fn named_call(&mut self) -> Option<(&'a str, Fields)> {
        self.eat("function<｜tool▁sep｜>");
        self.eat("functions.");
        let name = self.name();
        // Kimi numbers its calls, and some Mistral models give them ids.
        if self.eat(":") || self.eat("[CALL_ID]") {
            self.name();
        }
        if self.eat_any(&["[ARGS]", "<|tool_call_argument_begin|>", "<｜tool▁sep｜>"])
            || self.sees("{")
        {
            return Some((name, self.object()?));
        }
        if self.eat("```json") {
            let arguments = self.object()?;
            return self.expect("```").map(|()| (name, arguments));
        }
        let mut arguments = Fields::new();
        while self.eat("<arg_key>") {
            let key = self.until("</arg_key>")?.trim();
            self.expect("<arg_value>")?;
            let text = self.until("</arg_value>")?;
            arguments.insert(key.into(), self.argument(name, key, text));
        }
        self.sees("</tool_call>").then_some((name, arguments))
    }

    /// The arguments inside an element called `parent`, as JSON or as `parameter` elements, and its closing tag.
    fn elements(&mut self, name: &str, parent: &str) -> Option<Fields> {
        let closing = format!("{parent}>");
        let mut arguments = if self.sees("{") {
            self.object()?
        } else {
            Fields::new()
        };
        while self.tag("<", "parameter") {
            let attributes = self.until(">")?;
            let key = match attributes.strip_prefix('=') {
                Some(key) => key.trim(),
                None => attributes.split('"').nth(1)?,
            };
            let mut text = self.parameter_text(&closing)?;
            if parent == "function" {
                // In this form a value stands on lines of its own.
                text = text.strip_prefix('\n').unwrap_or(text);
                text = text.strip_suffix('\n').unwrap_or(text);
            }
            let is_string = attributes.ends_with(r#"string="true""#);
            arguments.insert(
                key.into(),
                if is_string {
                    text.into()
                } else {
                    self.argument(name, key, text)
                },
            );
        }
        self.tag("</", &closing).then_some(arguments)
    }

    /// A value is not escaped, so it ends only at a closing tag that the next parameter or the call's end follows.
    fn parameter_text(&mut self, closing: &str) -> Option<&'a str> {
        let all = self.rest;
        let end = all.match_indices("</").map(|(at, _)| at).find(|&at| {
            self.rest = &all[at..];
            self.tag("</", "parameter>")
                && ({ *self }.tag("<", "parameter") || { *self }.tag("</", closing))
        })?;
        // With a closing tag missing, one value would swallow the next.
        Some(&all[..end]).filter(|text| !text.contains("\n<parameter"))
    }

    /// Markup does not tell `5` from `"5"`, so the tool's schema does.
    fn argument(&self, name: &str, key: &str, text: &str) -> Value {
        let tool = self.tools.iter().find(|tool| tool.name == name);
        if tool.is_some_and(|tool| takes_string(&tool.parameters["properties"][key])) {
            return text.into();
        }
        match text.trim() {
            "True" => true.into(),
            "False" => false.into(),
            json => serde_json::from_str(json).unwrap_or_else(|_| text.into()),
        }
    }

    fn wrapper(&mut self, bracket: &str, wrappers: &[&str]) -> bool {
        self.eat_any(wrappers)
            || ["function_calls>", "tool_calls>", "calls>"]
                .iter()
                .any(|name| self.tag(bracket, name))
    }

    /// Takes `bracket` and `name`, with or without DeepSeek's mark between them.
    fn tag(&mut self, bracket: &str, name: &str) -> bool {
        let inside = self.rest.trim_start().strip_prefix(bracket);
        let inside = inside.map(|inside| inside.strip_prefix(DSML).map_or(inside, str::trim_start));
        inside
            .and_then(|inside| inside.strip_prefix(name))
            .map(|rest| self.rest = rest)
            .is_some()
    }

    fn sees(&self, markup: &str) -> bool {
        self.rest.trim_start().starts_with(markup)
    }

    fn expect(&mut self, markup: &str) -> Option<()> {
        self.rest = self.rest.trim_start().strip_prefix(markup)?;
        Some(())
    }

    fn eat(&mut self, markup: &str) -> bool {
        self.expect(markup).is_some()
    }

    fn eat_any(&mut self, markups: &[&str]) -> bool {
        markups.iter().any(|markup| self.eat(markup))
    }

    fn until(&mut self, markup: &str) -> Option<&'a str> {
        let (text, rest) = self.rest.split_once(markup)?;
        self.rest = rest;
        Some(text)
    }

    pub fn name(&mut self) -> &'a str {
        let text = self.rest.trim_start();
        self.rest =
            text.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-'));
        &text[..text.len() - self.rest.len()]
    }

    fn json(&mut self) -> Option<Value> {
        let mut values = serde_json::Deserializer::from_str(self.rest).into_iter();
        let value = values.next()?.ok()?;
        self.rest = &self.rest[values.byte_offset()..];
        Some(value)
    }

    fn object(&mut self) -> Option<Fields> {
        serde_json::from_value(self.json()?).ok()
    }
}

/// Reads `{"name": …, "arguments": …}`. Any other key is a sign of something else, such as a tool's definition.
fn json_call(call: Value, is_wrapped: bool) -> Option<ToolCall> {
    let Value::Object(mut fields) = call else {
        return None;
    };
    let name = fields.shift_remove("name")?;
    let arguments = match fields
        .shift_remove("arguments")
        .or_else(|| fields.shift_remove("parameters"))
    {
        Some(Value::Object(arguments)) => arguments,
        Some(Value::String(json)) => serde_json::from_str(&json).ok()?,
        None if is_wrapped => Fields::new(),
        _ => return None,
    };
    let is_call = fields.keys().all(|key| key == "id" || key == "type");
    is_call.then_some(tool_call(name.as_str()?, arguments))
}

fn tool_call(name: &str, arguments: Fields) -> ToolCall {
    ToolCall {
        id: String::new(),
        name: name.to_owned(),
        arguments: Value::from(arguments).to_string(),
    }
}

fn takes_string(schema: &Value) -> bool {
    let list = |keyword: &str| schema[keyword].as_array().into_iter().flatten();
    schema["type"] == "string"
        || list("type").any(|kind| kind == "string")
        || list("enum").any(Value::is_string)
        || list("anyOf").chain(list("oneOf")).any(takes_string)
}
