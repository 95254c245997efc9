//! Chat Completions requests.

mod content;
mod native;
mod stream;

use depute_core::message::{Content, Image, Prefix, Reply};
use native::{CALL_EXTRAS, REASONING_FIELDS, THINKING_PART};
use serde_json::{Value, json};

use super::{
    draft::TAGGED_REASONING,
    format::{Assembler, Wire},
    json::{Json, object_or_empty},
    layout::tool_name,
    settings::ModelSettings,
    writer::{CallResult, Writer, write_cache_key, write_tools},
};
use crate::{Quirk, Request, encoded::Role};

/// A placeholder reply, for servers that require an assistant message before each user message.
const FILLER: &str = r#"{"role":"assistant","content":"OK."}"#;

pub(super) struct Chat;

impl Wire for Chat {
    fn path(&self, base: &str) -> String {
        format!(
            "{}/chat/completions",
            base.trim_end_matches("/chat/completions")
        )
    }

    fn options(&self, model: &ModelSettings) -> Value {
        let mut options = json!({ "stream": true });
        if let Some(limit) = model.config.max_output {
            options[if model.is_openai {
                "max_completion_tokens"
            } else {
                "max_tokens"
            }] = limit.into();
        }
        options
    }

    fn effort(&self, effort: &str) -> Value {
        json!({ "reasoning_effort": effort })
    }

    fn takes_id(&self, id: &str) -> bool {
        id.len() <= 40
    }

    fn head(&self, out: &mut Writer<'_>, prefix: &Prefix) {
        write_tools(out, prefix, |out, tool| {
            out.item(r#"{"type":"function","function":"#)
                .value(tool)
                .raw("}");
        });
        out.raw(r#""messages":["#);
        if !prefix.system.is_empty() {
            out.item(r#"{"role":"system","content":"#)
                .value(&prefix.system)
                .raw("}");
        }
    }

    fn user(&self, out: &mut Writer<'_>, content: &Content) {
        let last_role = out.last_role();
        write_user(out, last_role, &content.text, &content.images);
    }

    fn assistant(&self, out: &mut Writer<'_>, reply: &Reply) {
        let config = &out.model.config;
        let native = out.native(reply).unwrap_or(&Value::Null);
        out.item(r#"{"role":"assistant","content":"#);
        write_reply_content(out, &reply.text, native);
        for field in REASONING_FIELDS {
            if let Some(reasoning) = native.get(field) {
                out.raw(",").value(field).raw(":").value(reasoning);
            }
        }
        if let Some(field) = config
            .required_reasoning
            .as_ref()
            .filter(|field| native.get(field).is_none())
        {
            out.raw(",").value(field).raw(r#":"""#);
        }
        if !reply.calls.is_empty() {
            out.raw(r#","tool_calls":["#);
            for (index, call) in reply.calls.iter().enumerate() {
                out.item(r#"{"id":"#);
                out.call_id(&call.id)
                    .raw(r#","type":"function","function":{"name":"#)
                    .value(tool_name(call));
                out.raw(r#","arguments":"#)
                    .value(object_or_empty(&call.arguments))
                    .raw("}");
                let extra = match native.get(CALL_EXTRAS) {
                    Some(extras) => extras.get(index).filter(|extra| !extra.is_null()),
                    None => config.unsigned_call.as_ref(),
                };
                if let Some(extra) = extra {
                    out.raw(r#","extra_content":"#).value(extra);
                }
                out.raw("}");
            }
            out.raw("]");
        }
        out.raw("}");
    }

    fn results(&self, out: &mut Writer<'_>, results: &[CallResult<'_>]) {
        for result in results {
            out.item(r#"{"role":"tool","tool_call_id":"#);
            out.call_id(result.call_id)
                .raw(r#","content":"#)
                .value(&result.content.text)
                .raw("}");
        }
        // A tool message holds only text, so its images follow once every call is answered.
        let mut last_role = Some(Role::Tool);
        for (index, result) in results
            .iter()
            .enumerate()
            .filter(|(_, result)| !result.content.images.is_empty())
        {
            write_user(
                out,
                last_role,
                &format!("[Images from tool result {} above]", index + 1),
                &result.content.images,
            );
            last_role = Some(Role::User);
        }
    }

    fn tail(&self, out: &mut Json<'_>, model: &ModelSettings, request: &Request<'_>) {
        if !request.encoded.quirks.has(Quirk::NoStreamOptions) {
            out.raw(r#","stream_options":{"include_usage":true}"#);
        }
        if let Some(name) = model.forced_tool(request) {
            out.raw(r#","tool_choice":{"type":"function","function":{"name":"#)
                .value(name)
                .raw("}}");
        }
        if model.is_openai {
            write_cache_key(out, request.cache_key);
        }
    }

    fn assembler(&self) -> Box<dyn Assembler> {
        Box::<stream::Stream>::default()
    }
}

/// Reasoning that came inside the content goes back there, where the model's template expects it.
fn write_reply_content(out: &mut Json<'_>, text: &str, native: &Value) {
    if let Some(thinking) = native.get(THINKING_PART) {
        out.raw("[").value(thinking);
        if !text.is_empty() {
            out.item(r#"{"type":"text","text":"#).value(text).raw("}");
        }
        out.raw("]");
    } else if let Some(reasoning) = native[TAGGED_REASONING].as_str() {
        out.value(&format_args!("{reasoning}{text}"));
    } else {
        out.value(text);
    }
}

fn write_user(out: &mut Writer<'_>, last_role: Option<Role>, text: &str, images: &[Image]) {
    let needs_filler = match last_role {
        Some(Role::Tool) => {
            out.has_quirk(Quirk::NoUserAfterTool) || out.has_quirk(Quirk::AlternatingRoles)
        }
        Some(Role::User) => out.has_quirk(Quirk::AlternatingRoles),
        Some(Role::Assistant) | None => false,
    };
    if needs_filler {
        out.item(FILLER);
    }
    out.item(r#"{"role":"user","content":"#);
    if images.is_empty() {
        out.value(text).raw("}");
        return;
    }
    out.raw("[");
    if !text.is_empty() {
        out.item(r#"{"type":"text","text":"#).value(text).raw("}");
    }
    for image in images {
        out.item(r#"{"type":"image_url","image_url":{"url":"#)
            .data_url(image)
            .raw("}}");
    }
    out.raw("]}");
}
