//! OpenAI Responses streams. Deltas supply only the text; calls and reasoning come from the finished items.

use depute_core::message::{ToolCall, Usage};
use serde::{Deserialize, de::IgnoredAny};
use serde_json::{Value, value::RawValue};

use crate::{
    model::OnText,
    refusal::Failure,
    wire::{
        draft::{Draft, End},
        finish_reason::{self, gave_up},
        format::Assembler,
        json::Text,
        layout::Layout,
        limits::check_part_count,
    },
};

/// The key under which a reply's native data keeps its layout in this format.
pub(super) const FORMAT: &str = "responses";

/// Fields stay raw until the type is known, as other events use the same names for other things.
#[derive(Deserialize)]
struct Event<'a> {
    #[serde(borrow, default)]
    r#type: Text<'a>,
    delta: Option<&'a RawValue>,
    item: Option<&'a RawValue>,
    response: Option<&'a RawValue>,
    error: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Item<'a> {
    #[serde(borrow, default)]
    r#type: Text<'a>,
}

#[derive(Deserialize)]
struct Summary {
    #[serde(default)]
    usage: Value,
    #[serde(default)]
    incomplete_details: Value,
}

#[derive(Default)]
pub(super) struct Stream {
    layout: Layout,
    items: usize,
    /// How much of the draft's text belongs to finished items.
    settled: usize,
    /// Whether the latest reasoning is kept. If so, the ids of the items after it are kept too: OpenAI refuses the
    /// reasoning without those ids, and the ids without the reasoning.
    paired: bool,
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
            "response.output_text.delta" | "response.refusal.delta" => {
                draft.push_text(&parse::<Text<'_>>(event.delta)?, on_text)
            }
            "response.output_item.added" => {
                draft.is_reasoning =
                    parse::<Item<'_>>(event.item).is_ok_and(|item| &*item.r#type == "reasoning");
                if draft.is_reasoning {
                    draft.saw_reasoning();
                }
            }
            "response.output_item.done" => {
                draft.is_reasoning = false;
                self.item(parse(event.item)?, draft, on_text)?;
            }
            kind @ ("response.completed" | "response.incomplete") => {
                let Summary {
                    usage,
                    incomplete_details,
                } = parse(event.response)?;
                draft.end = Some(match incomplete_details["reason"].as_str() {
                    None if kind == "response.completed" => End::Whole,
                    None => End::OutputLimit,
                    Some(reason) => match finish_reason::read(reason, "")? {
                        End::OutputLimit => End::OutputLimit,
                        End::Whole => return Err(gave_up(reason)),
                    },
                });
                draft.closed = true;
                let count = |value: &Value| value.as_u64().unwrap_or(0);
                draft.usage = Usage {
                    input: count(&usage["input_tokens"]),
                    output: count(&usage["output_tokens"]),
                    cached: count(&usage["input_tokens_details"]["cached_tokens"]),
                    cache_written: count(&usage["input_tokens_details"]["cache_write_tokens"]),
                    nanodollars: None,
                };
            }
            kind if matches!(kind, "response.failed" | "error") || event.error.is_some() => {
                return Err(Failure::reported(data));
            }
            kind if kind == "response.in_progress" || !kind.starts_with("response.") => {
                return Ok(());
            }
            _ => {}
        }
        draft.progress += 1;
        Ok(())
    }

    fn finish(self: Box<Self>, draft: &mut Draft) {
        draft.native = self.layout.into_native(FORMAT);
    }
}

impl Stream {
    fn item(
        &mut self,
        item: Value,
        draft: &mut Draft,
        on_text: &mut OnText<'_>,
    ) -> Result<(), Failure> {
        check_part_count(self.items)?;
        self.items += 1;
        let text = |key| item[key].as_str().unwrap_or_default().to_owned();
        let id = item["id"].as_str().filter(|_| self.paired);
        match item["type"].as_str() {
            Some("function_call") => {
                draft.calls.push(ToolCall {
                    id: text("call_id"),
                    name: text("name"),
                    arguments: text("arguments"),
                });
                self.layout.call(id);
            }
            Some("message") => {
                if draft.text.len() == self.settled {
                    for part in item["content"].as_array().into_iter().flatten() {
                        draft.push_text(
                            part["text"]
                                .as_str()
                                .or(part["refusal"].as_str())
                                .unwrap_or_default(),
                            on_text,
                        );
                    }
                }
                self.settled = draft.text.len();
                self.layout.text(self.settled, item["phase"].as_str(), id);
            }
            Some("reasoning") => {
                // An item with neither would be looked up by its id, and nothing was stored.
                self.paired =
                    item["encrypted_content"].is_string() || item["content"].get(0).is_some();
                if self.paired {
                    self.layout.verbatim(item);
                }
            }
            _ => {}
        }
        Ok(())
    }
}

fn parse<'a, T: Deserialize<'a>>(raw: Option<&'a RawValue>) -> Result<T, Failure> {
    serde_json::from_str(raw.map_or("null", RawValue::get)).map_err(Failure::unreadable)
}
