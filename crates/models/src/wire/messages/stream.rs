//! Anthropic Messages streams.

use depute_core::message::{ToolCall, Usage};
use serde::Deserialize;
use serde_json::Value;

use crate::{
    config::Fields,
    model::OnText,
    refusal::Failure,
    wire::{
        draft::{Draft, End},
        finish_reason,
        format::Assembler,
        json::{Text, non_empty},
        layout::Layout,
        limits::check_part_count,
    },
};

/// The key under which a reply's native data keeps its layout in this format.
pub(super) const FORMAT: &str = "messages";

#[derive(Deserialize)]
struct Event<'a> {
    #[serde(borrow, default)]
    r#type: Text<'a>,
    index: Option<u64>,
    content_block: Option<Fields>,
    delta: Option<Delta<'a>>,
    message: Option<Value>,
    usage: Option<Value>,
    error: Option<Value>,
}

#[derive(Default, Deserialize)]
struct Delta<'a> {
    #[serde(borrow)]
    text: Option<Text<'a>>,
    partial_json: Option<Text<'a>>,
    thinking: Option<Text<'a>>,
    signature: Option<Text<'a>>,
    stop_reason: Option<Text<'a>>,
    stop_details: Option<Box<Value>>,
}

enum Block {
    /// With where it ends in the draft's text.
    Text(usize),
    /// With its place in the draft's calls, and the input that it opened with.
    Call(usize, Option<Value>),
    Thinking(Fields),
    Unknown,
}

#[derive(Default)]
pub(super) struct Stream {
    blocks: Vec<(Option<u64>, Block)>,
    /// Here `input` leaves out the cached tokens, as on the wire.
    tokens: Usage,
    stop: Option<End>,
}

impl Assembler for Stream {
    fn event(
        &mut self,
        data: &str,
        draft: &mut Draft,
        on_text: &mut OnText<'_>,
    ) -> Result<(), Failure> {
        let event: Event<'_> = serde_json::from_str(data).map_err(Failure::unreadable)?;
        match &*event.r#type {
            "content_block_delta" => self.delta(
                event.index,
                &event.delta.unwrap_or_default(),
                draft,
                on_text,
            ),
            "content_block_start" => self.start(
                event.index,
                event.content_block.unwrap_or_default(),
                draft,
                on_text,
            )?,
            "message_start" => self.count(&event.message.unwrap_or_default()["usage"]),
            "message_delta" => {
                self.count(&event.usage.unwrap_or_default());
                let delta = event.delta.unwrap_or_default();
                if let Some(reason) = non_empty(&delta.stop_reason) {
                    let details = delta.stop_details.unwrap_or_default();
                    let details = ["category", "explanation"]
                        .iter()
                        .filter_map(|key| details[key].as_str());
                    self.stop = Some(finish_reason::read(
                        reason,
                        &details.collect::<Vec<_>>().join(", "),
                    )?);
                }
            }
            "content_block_stop" => draft.is_reasoning = false,
            "message_stop" => {
                draft.end = self.stop.or(Some(End::Whole));
                draft.closed = true;
            }
            kind if kind == "error" || event.error.is_some() => {
                return Err(Failure::reported(data));
            }
            _ => return Ok(()),
        }
        draft.progress += 1;
        Ok(())
    }

    fn finish(self: Box<Self>, draft: &mut Draft) {
        let mut layout = Layout::default();
        for (_, block) in self.blocks {
            match block {
                Block::Text(end) => layout.text(end, None, None),
                Block::Thinking(block) => layout.verbatim(block.into()),
                Block::Call(at, input) => {
                    if let Some(input) = input.filter(|_| draft.calls[at].arguments.is_empty()) {
                        draft.calls[at].arguments = input.to_string();
                    }
                    layout.call(None);
                }
                Block::Unknown => {}
            }
        }
        draft.native = layout.into_native(FORMAT);
        let Usage {
            input,
            cached,
            cache_written,
            ..
        } = self.tokens;
        draft.usage = Usage {
            input: input.saturating_add(cached).saturating_add(cache_written),
            ..self.tokens
        };
    }
}

impl Stream {
    fn start(
        &mut self,
        index: Option<u64>,
        mut fields: Fields,
        draft: &mut Draft,
        on_text: &mut OnText<'_>,
    ) -> Result<(), Failure> {
        check_part_count(self.blocks.len())?;
        let text = |key| fields.get(key).and_then(Value::as_str).unwrap_or_default();
        let block = match text("type") {
            "text" => {
                draft.push_text(text("text"), on_text);
                Block::Text(draft.text.len())
            }
            "tool_use" => {
                draft.calls.push(ToolCall {
                    id: text("id").into(),
                    name: text("name").into(),
                    arguments: String::new(),
                });
                Block::Call(draft.calls.len() - 1, fields.remove("input"))
            }
            "thinking" | "redacted_thinking" => Block::Thinking(fields),
            _ => Block::Unknown,
        };
        draft.is_reasoning = matches!(block, Block::Thinking(_));
        if draft.is_reasoning {
            draft.saw_reasoning();
        }
        self.blocks.push((index, block));
        Ok(())
    }

    fn delta(
        &mut self,
        index: Option<u64>,
        delta: &Delta<'_>,
        draft: &mut Draft,
        on_text: &mut OnText<'_>,
    ) {
        match self
            .blocks
            .iter_mut()
            .rfind(|(at, _)| *at == index)
            .map(|(_, block)| block)
        {
            Some(Block::Text(end)) => {
                draft.push_text(delta.text.as_deref().unwrap_or_default(), on_text);
                *end = draft.text.len();
            }
            Some(Block::Call(at, _)) => {
                draft.calls[*at]
                    .arguments
                    .push_str(delta.partial_json.as_deref().unwrap_or_default());
            }
            Some(Block::Thinking(fields)) => {
                if let Value::String(text) = fields.entry("thinking").or_insert("".into()) {
                    text.push_str(delta.thinking.as_deref().unwrap_or_default());
                }
                // A signature comes whole, and replaces any that the block opened with.
                fields.extend(
                    non_empty(&delta.signature)
                        .map(|signature| ("signature".into(), signature.into())),
                );
            }
            Some(Block::Unknown) | None => {}
        }
    }

    /// Counts are cumulative, and a later event may leave some out.
    fn count(&mut self, usage: &Value) {
        let Usage {
            input,
            output,
            cached,
            cache_written,
            ..
        } = &mut self.tokens;
        for (count, key) in [
            (input, "input_tokens"),
            (output, "output_tokens"),
            (cached, "cache_read_input_tokens"),
            (cache_written, "cache_creation_input_tokens"),
        ] {
            *count = usage[key].as_u64().unwrap_or(*count);
        }
    }
}
