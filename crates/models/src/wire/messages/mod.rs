//! Anthropic Messages requests.

mod stream;

use depute_core::message::{Content, Prefix, Reply, Thinking};
use reqwest::header::{HeaderMap, HeaderValue};
use serde_json::{Value, json};
use stream::FORMAT;

use super::{
    format::{Assembler, Wire},
    json::{Json, object_or_empty},
    layout::{self, Part, tool_name},
    settings::ModelSettings,
    writer::{CallResult, Writer, write_tools},
};
use crate::{Request, config::Fields};

/// The format requires a limit, and every current model allows this one.
const DEFAULT_MAX_OUTPUT: u64 = 8192;
const BINDING_BETA: &str = "thinking-binding-controls-2026-08-01";

pub(super) struct Messages;

impl Wire for Messages {
    /// Anthropic's own base URL has no `/v1`; those of other servers often do.
    fn path(&self, base: &str) -> String {
        format!(
            "{}/v1/messages",
            base.trim_end_matches("/messages").trim_end_matches("/v1")
        )
    }

    fn headers(&self, key: &str) -> Vec<(&'static str, String)> {
        let key = (!key.is_empty()).then(|| ("x-api-key", key.to_owned()));
        key.into_iter()
            .chain([("anthropic-version", "2023-06-01".to_owned())])
            .collect()
    }

    fn add_headers(&self, model: &ModelSettings, request: &Request<'_>, headers: &mut HeaderMap) {
        if request.edited && model.config.binds_thinking == Some(true) {
            headers.append("anthropic-beta", HeaderValue::from_static(BINDING_BETA));
        }
    }

    /// The top-level `cache_control` moves a breakpoint along with the history, so no message is ever rewritten.
    fn options(&self, model: &ModelSettings) -> Value {
        let limit = model.config.max_output.unwrap_or(DEFAULT_MAX_OUTPUT);
        json!({ "stream": true, "max_tokens": limit, "cache_control": { "type": "ephemeral" } })
    }

    fn effort(&self, effort: &str) -> Value {
        match effort {
            "none" => json!({ "thinking": { "type": "disabled" } }),
            _ => {
                json!({ "thinking": { "type": "adaptive" }, "output_config": { "effort": effort } })
            }
        }
    }

    fn adjust(&self, model: &ModelSettings, edited: bool, options: &mut Fields) {
        if edited && model.config.binds_thinking == Some(true) {
            let thinking = options
                .entry("thinking")
                .or_insert_with(|| json!({ "type": "adaptive" }));
            if thinking.is_object() && thinking["type"] != "disabled" {
                thinking["block_binding"] = json!({ "prefix_mismatch_behavior": "drop_block" });
            }
        }
    }

    fn head(&self, out: &mut Writer<'_>, prefix: &Prefix) {
        write_tools(out, prefix, |out, tool| {
            out.item(r#"{"name":"#)
                .value(&tool.name)
                .raw(r#","description":"#)
                .value(&tool.description);
            out.raw(r#","input_schema":"#)
                .value(&tool.parameters)
                .raw("}");
        });
        // A breakpoint of its own lets agents that share a prefix share its cache.
        if !prefix.system.trim().is_empty() {
            out.raw(r#""system":[{"type":"text","text":"#)
                .value(&prefix.system);
            out.raw(r#","cache_control":{"type":"ephemeral"}}],"#);
        }
        out.raw(r#""messages":["#);
    }

    fn user(&self, out: &mut Writer<'_>, content: &Content) {
        out.item(r#"{"role":"user","content":"#);
        write_content(out, content);
        out.raw("}");
    }

    fn assistant(&self, out: &mut Writer<'_>, reply: &Reply) {
        out.item(r#"{"role":"assistant","content":["#);
        for part in layout::parts(reply, out.native(reply), FORMAT) {
            match part {
                Part::Verbatim(block) => out.item("").value(block),
                Part::Text { text, .. } => {
                    out.item(r#"{"type":"text","text":"#).value(text).raw("}")
                }
                Part::Call { call, .. } => {
                    out.item(r#"{"type":"tool_use","id":"#);
                    out.call_id(&call.id)
                        .raw(r#","name":"#)
                        .value(tool_name(call));
                    // Parsed in full, since here the arguments are part of the request's own JSON.
                    let input: Fields =
                        serde_json::from_str(object_or_empty(&call.arguments)).unwrap_or_default();
                    out.raw(r#","input":"#).value(&input).raw("}")
                }
            };
        }
        out.raw("]}");
    }

    fn results(&self, out: &mut Writer<'_>, results: &[CallResult<'_>]) {
        out.item(r#"{"role":"user","content":["#);
        for result in results {
            out.item(r#"{"type":"tool_result","tool_use_id":"#);
            out.call_id(result.call_id).raw(r#","content":"#);
            write_content(out, &result.content);
            out.raw(if result.failed {
                r#","is_error":true}"#
            } else {
                "}"
            });
        }
        out.raw("]}");
    }

    fn tail(&self, out: &mut Json<'_>, model: &ModelSettings, request: &Request<'_>) {
        // A model that may think cannot be made to call a tool.
        if let Some(name) = model
            .forced_tool(request)
            .filter(|_| request.thinking == Thinking::Off)
        {
            out.raw(r#","tool_choice":{"type":"tool","name":"#)
                .value(name)
                .raw("}");
        }
    }

    fn assembler(&self) -> Box<dyn Assembler> {
        Box::<stream::Stream>::default()
    }
}

/// Writes a list of blocks. Neither the list nor a text block may be blank.
fn write_content(out: &mut Json<'_>, content: &Content) {
    out.raw("[");
    let blank = content.text.trim().is_empty();
    if !blank || content.images.is_empty() {
        out.item(r#"{"type":"text","text":"#)
            .value(if blank { "(empty)" } else { &content.text })
            .raw("}");
    }
    for image in &content.images {
        out.item(r#"{"type":"image","source":{"type":"base64","media_type":"#)
            .value(&image.media_type);
        out.raw(r#","data":"#).value(&image.base64).raw("}}");
    }
    out.raw("]");
}
