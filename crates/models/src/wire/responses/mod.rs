//! OpenAI Responses requests. Nothing is stored with the provider, so reasoning travels encrypted in the history.

mod stream;

use depute_core::message::{Content, Prefix, Reply};
use serde_json::{Value, json};
use stream::FORMAT;

use super::{
    format::{Assembler, Wire},
    json::{Json, object_or_empty},
    layout::{self, Part, tool_name},
    settings::ModelSettings,
    writer::{CallResult, Writer, write_cache_key, write_tools},
};
use crate::Request;

pub(super) struct Responses;

impl Wire for Responses {
    fn path(&self, base: &str) -> String {
        format!(
            "{}/responses",
            base.trim_end_matches("/responses")
                .trim_end_matches("/chat/completions")
        )
    }

    fn options(&self, model: &ModelSettings) -> Value {
        let mut options =
            json!({ "stream": true, "store": false, "include": ["reasoning.encrypted_content"] });
        if let Some(limit) = model.config.max_output {
            options["max_output_tokens"] = limit.into();
        }
        options
    }

    fn effort(&self, effort: &str) -> Value {
        json!({ "reasoning": { "effort": effort } })
    }

    fn head(&self, out: &mut Writer<'_>, prefix: &Prefix) {
        write_tools(out, prefix, |out, tool| {
            // Strict schemas cannot have optional arguments.
            out.item(r#"{"type":"function","strict":false,"name":"#)
                .value(&tool.name);
            out.raw(r#","description":"#).value(&tool.description);
            out.raw(r#","parameters":"#)
                .value(&tool.parameters)
                .raw("}");
        });
        if !prefix.system.is_empty() {
            out.raw(r#""instructions":"#).value(&prefix.system).raw(",");
        }
        out.raw(r#""input":["#);
    }

    fn user(&self, out: &mut Writer<'_>, content: &Content) {
        out.item(r#"{"type":"message","role":"user","content":"#);
        write_content(out, content);
        out.raw("}");
    }

    fn assistant(&self, out: &mut Writer<'_>, reply: &Reply) {
        for part in layout::parts(reply, out.native(reply), FORMAT) {
            match part {
                Part::Verbatim(item) => out.item("").value(item),
                Part::Text { text, phase, item } => {
                    out.item(r#"{"type":"message","role":"assistant","content":"#);
                    match item {
                        None => out.value(text),
                        Some(item) => {
                            out.raw(r#"[{"type":"output_text","annotations":[],"text":"#)
                                .value(text);
                            out.raw(r#"}],"status":"completed","id":"#).value(item)
                        }
                    };
                    if let Some(phase) = phase {
                        out.raw(r#","phase":"#).value(phase);
                    }
                    out.raw("}")
                }
                Part::Call { call, item } => {
                    out.item(r#"{"type":"function_call","call_id":"#);
                    out.call_id(&call.id)
                        .raw(r#","name":"#)
                        .value(tool_name(call));
                    if let Some(item) = item {
                        out.raw(r#","id":"#).value(item);
                    }
                    out.raw(r#","arguments":"#)
                        .value(object_or_empty(&call.arguments))
                        .raw("}")
                }
            };
        }
    }

    fn results(&self, out: &mut Writer<'_>, results: &[CallResult<'_>]) {
        for result in results {
            out.item(r#"{"type":"function_call_output","call_id":"#);
            out.call_id(result.call_id).raw(r#","output":"#);
            write_content(out, &result.content);
            out.raw("}");
        }
    }

    fn tail(&self, out: &mut Json<'_>, model: &ModelSettings, request: &Request<'_>) {
        if let Some(name) = model.forced_tool(request) {
            out.raw(r#","tool_choice":{"type":"function","name":"#)
                .value(name)
                .raw("}");
        }
        write_cache_key(out, request.cache_key);
    }

    fn assembler(&self) -> Box<dyn Assembler> {
        Box::<stream::Stream>::default()
    }
}

fn write_content(out: &mut Json<'_>, content: &Content) {
    if content.images.is_empty() {
        out.value(&content.text);
        return;
    }
    out.raw("[");
    if !content.text.is_empty() {
        out.item(r#"{"type":"input_text","text":"#)
            .value(&content.text)
            .raw("}");
    }
    for image in &content.images {
        out.item(r#"{"type":"input_image","detail":"auto","image_url":"#)
            .data_url(image)
            .raw("}");
    }
    out.raw("]");
}
