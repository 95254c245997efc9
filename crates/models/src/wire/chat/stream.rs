//! Chat Completions streams, in all their dialects.

use depute_core::message::{ToolCall, Usage};
use serde::{Deserialize, de::IgnoredAny};
use serde_json::{Value, json, value::RawValue};

use super::{
    content::{Content, text_of},
    native::{CALL_EXTRAS, REASONING_FIELDS, THINKING_PART},
};
use crate::{
    config::Fields,
    model::OnText,
    refusal::Failure,
    wire::{
        draft::{Draft, End},
        finish_reason,
        format::Assembler,
        json::{Text, non_empty},
        limits::check_part_count,
    },
};

#[derive(Deserialize)]
struct Chunk<'a> {
    #[serde(borrow)]
    choices: Option<Vec<Choice<'a>>>,
    usage: Option<Box<Tokens>>,
    error: Option<IgnoredAny>,
    base_resp: Option<BaseResp>,
}

#[derive(Deserialize)]
struct BaseResp {
    status_code: Option<i64>,
}

#[derive(Deserialize)]
struct Choice<'a> {
    #[serde(borrow)]
    delta: Option<Delta<'a>>,
    finish_reason: Option<Text<'a>>,
    usage: Option<Box<Tokens>>,
    error: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Delta<'a> {
    #[serde(borrow)]
    content: Option<Content<'a>>,
    refusal: Option<Text<'a>>,
    reasoning_content: Option<Text<'a>>,
    reasoning: Option<Text<'a>>,
    reasoning_details: Option<Vec<Fields>>,
    tool_calls: Option<Vec<Fragment<'a>>>,
}

#[derive(Deserialize)]
struct Fragment<'a> {
    index: Option<i64>,
    #[serde(borrow)]
    id: Option<Text<'a>>,
    function: Option<Function<'a>>,
    extra_content: Option<Value>,
}

#[derive(Default, Deserialize)]
struct Function<'a> {
    #[serde(borrow)]
    name: Option<Text<'a>>,
    /// A string, or from some servers the object itself.
    arguments: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Tokens {
    prompt_tokens: Option<u64>,
    completion_tokens: Option<u64>,
    total_tokens: Option<u64>,
    prompt_tokens_details: Option<Cached>,
    prompt_cache_hit_tokens: Option<u64>,
    cached_tokens: Option<u64>,
    /// OpenRouter's charge, in dollars.
    cost: Option<Value>,
}

#[derive(Default, Deserialize)]
struct Cached {
    cached_tokens: Option<u64>,
    cache_write_tokens: Option<u64>,
}

impl From<Tokens> for Usage {
    fn from(tokens: Tokens) -> Self {
        let details = tokens.prompt_tokens_details.unwrap_or_default();
        let input = tokens.prompt_tokens.unwrap_or(0);
        // Gemini counts its thinking in the total alone.
        let beyond_input = tokens.total_tokens.unwrap_or(0).saturating_sub(input);
        Self {
            input,
            output: tokens.completion_tokens.unwrap_or(0).max(beyond_input),
            cached: details
                .cached_tokens
                .max(tokens.prompt_cache_hit_tokens)
                .max(tokens.cached_tokens)
                .unwrap_or(0),
            cache_written: details.cache_write_tokens.unwrap_or(0),
            nanodollars: tokens
                .cost
                .and_then(|cost| cost.as_f64())
                .map(|dollars| (dollars * 1e9).round() as u64),
        }
    }
}

#[derive(Default)]
pub(super) struct Stream {
    /// For each of the draft's calls, its index on the wire and its `extra_content`.
    calls: Vec<(Option<i64>, Value)>,
    reasoning_content: Option<String>,
    reasoning: Option<String>,
    details: Vec<Fields>,
    /// From the `thinking` parts of the content.
    thinking: Option<String>,
    signature: Option<Value>,
}

impl Assembler for Stream {
    fn event(
        &mut self,
        data: &str,
        draft: &mut Draft,
        on_text: &mut OnText<'_>,
    ) -> Result<(), Failure> {
        if data == "[DONE]" {
            draft.closed = true;
            return Ok(());
        }
        let chunk: Chunk<'_> = serde_json::from_str(data).map_err(Failure::unreadable)?;
        let choice = chunk.choices.as_ref().and_then(|choices| choices.first());
        if chunk.error.is_some()
            || choice.is_some_and(|choice| choice.error.is_some())
            || chunk
                .base_resp
                .is_some_and(|base| base.status_code.unwrap_or(0) != 0)
        {
            return Err(Failure::reported(data));
        }
        let mut usage = chunk.usage;
        if let Some(choice) = chunk.choices.into_iter().flatten().next() {
            if let Some(delta) = choice.delta {
                self.delta(delta, draft, on_text)?;
            }
            if let Some(reason) = non_empty(&choice.finish_reason) {
                draft.end = draft
                    .end
                    .filter(|end| *end == End::OutputLimit)
                    .or(Some(finish_reason::read(reason, "")?));
            }
            usage = usage.or(choice.usage);
        }
        if let Some(tokens) = usage {
            draft.usage = Usage::from(*tokens);
        }
        Ok(())
    }

    fn finish(self: Box<Self>, draft: &mut Draft) {
        let details = Some(self.details)
            .filter(|details| !details.is_empty())
            .map(Value::from);
        // Where there are details, `reasoning` only repeats them.
        let reasoning = self
            .reasoning
            .filter(|_| details.is_none())
            .map(Value::from);
        let values = [self.reasoning_content.map(Value::from), reasoning, details];
        let mut native: Fields = REASONING_FIELDS
            .iter()
            .zip(values)
            .filter_map(|(field, value)| Some((field.to_string(), value?)))
            .collect();
        if let Some(thinking) = self.thinking {
            let mut part =
                json!({ "type": "thinking", "thinking": [{ "type": "text", "text": thinking }] });
            if let Some(signature) = self.signature {
                part["signature"] = signature;
            }
            native.insert(THINKING_PART.into(), part);
        }
        if self.calls.iter().any(|(_, extra)| !extra.is_null()) {
            native.insert(
                CALL_EXTRAS.into(),
                self.calls.into_iter().map(|(_, extra)| extra).collect(),
            );
        }
        draft.native = (!native.is_empty()).then(|| native.into());
    }
}

impl Stream {
    fn delta(
        &mut self,
        delta: Delta<'_>,
        draft: &mut Draft,
        on_text: &mut OnText<'_>,
    ) -> Result<(), Failure> {
        for (kept, more) in [
            (&mut self.reasoning_content, &delta.reasoning_content),
            (&mut self.reasoning, &delta.reasoning),
        ] {
            if let Some(more) = non_empty(more) {
                kept.get_or_insert_default().push_str(more);
                draft.saw_reasoning();
            }
        }
        for detail in delta.reasoning_details.into_iter().flatten() {
            self.detail(detail)?;
            draft.saw_reasoning();
        }
        match &delta.content {
            Some(Content::Text(text)) if !text.is_empty() => draft.push_text(text, on_text),
            Some(Content::Parts(parts)) => parts
                .iter()
                .for_each(|part| self.part(part, draft, on_text)),
            _ => draft.push_text(delta.refusal.as_deref().unwrap_or_default(), on_text),
        }
        delta
            .tool_calls
            .into_iter()
            .flatten()
            .try_for_each(|fragment| self.fragment(fragment, draft))
    }

    fn part(&mut self, part: &Value, draft: &mut Draft, on_text: &mut OnText<'_>) {
        match part["type"].as_str() {
            None | Some("text" | "output_text" | "refusal") => {
                draft.push_text(&text_of(part), on_text)
            }
            Some("thinking") => {
                self.thinking
                    .get_or_insert_default()
                    .push_str(&text_of(&part["thinking"]));
                if part["signature"].is_string() {
                    self.signature = Some(part["signature"].clone());
                }
                draft.saw_reasoning();
            }
            Some("reasoning") => draft.saw_reasoning(),
            Some(_) => {}
        }
    }

    /// Joins a run of text or summary fragments. Encrypted entries stay apart, and a signature ends a run.
    fn detail(&mut self, mut detail: Fields) -> Result<(), Failure> {
        let field = match detail.get("type").and_then(Value::as_str) {
            Some("reasoning.text") => Some("text"),
            Some("reasoning.summary") => Some("summary"),
            _ => None,
        };
        let snapshots = detail
            .get("format")
            .and_then(Value::as_str)
            .is_some_and(|name| name.starts_with("MiniMax"));
        let signed = |entry: &Fields| {
            entry
                .get("signature")
                .and_then(Value::as_str)
                .is_some_and(|s| !s.is_empty())
        };
        if let (Some(field), Some(last)) = (field, self.details.last_mut())
            && ["type", "index"]
                .iter()
                .all(|key| last.get(*key) == detail.get(*key))
            && !signed(last)
        {
            match (last.get_mut(field), detail.shift_remove(field)) {
                // MiniMax may send all the text so far in each fragment.
                (Some(Value::String(text)), Some(Value::String(more)))
                    if snapshots && more.starts_with(&*text) =>
                {
                    *text = more
                }
                (Some(Value::String(text)), Some(Value::String(more))) => text.push_str(&more),
                (_, Some(more @ Value::String(_))) => drop(last.insert(field.into(), more)),
                _ => {}
            }
            last.extend(detail.into_iter().filter(|(_, value)| !value.is_null()));
            return Ok(());
        }
        check_part_count(self.details.len())?;
        self.details.push(detail);
        Ok(())
    }

    fn fragment(&mut self, fragment: Fragment<'_>, draft: &mut Draft) -> Result<(), Failure> {
        let function = fragment.function.unwrap_or_default();
        let id = non_empty(&fragment.id);
        let name = non_empty(&function.name);
        let raw = function.arguments.map_or("", RawValue::get);
        let text: Option<Text<'_>> = raw
            .starts_with('"')
            .then(|| serde_json::from_str(raw))
            .transpose()
            .map_err(Failure::unreadable)?;
        let arguments = text.as_deref().unwrap_or(raw);

        let by_id = || {
            draft
                .calls
                .iter()
                .rposition(|call| Some(call.id.as_str()) == id)
        };
        let candidate = match fragment.index {
            Some(_) => self
                .calls
                .iter()
                .rposition(|(index, _)| *index == fragment.index),
            None => by_id().or(draft.calls.len().checked_sub(1)),
        };
        let at =
            match candidate.filter(|&at| !starts_another(&draft.calls[at], id, name, arguments)) {
                Some(at) => at,
                None if name.is_none()
                    && id.is_none()
                    && arguments.is_empty()
                    && !draft.calls.is_empty() =>
                {
                    draft.calls.len() - 1
                }
                None => {
                    check_part_count(draft.calls.len())?;
                    draft.calls.push(ToolCall {
                        id: String::new(),
                        name: String::new(),
                        arguments: String::new(),
                    });
                    self.calls.push((fragment.index, Value::Null));
                    draft.progress += 1;
                    draft.calls.len() - 1
                }
            };
        let call = &mut draft.calls[at];
        for (kept, given) in [(&mut call.id, id), (&mut call.name, name)] {
            if kept.is_empty() {
                kept.push_str(given.unwrap_or_default());
            }
        }
        call.arguments.push_str(arguments);
        draft.progress += arguments.len();
        if let Some(extra) = fragment.extra_content {
            self.calls[at].1 = extra;
        }
        Ok(())
    }
}

/// Whether a fragment that points at `call` is really the start of the next one.
fn starts_another(call: &ToolCall, id: Option<&str>, name: Option<&str>, arguments: &str) -> bool {
    let Some(name) = name.filter(|_| !call.name.is_empty()) else {
        return false;
    };
    let opens = arguments.trim_start().starts_with('{');
    let whole = || {
        call.arguments.trim_end().ends_with('}')
            && serde_json::from_str::<IgnoredAny>(&call.arguments).is_ok()
    };
    match id {
        Some(id) if !call.id.is_empty() && id != call.id => true,
        // Without a new id, only the name and the arguments can tell.
        _ => name != call.name || (opens && whole()),
    }
}
