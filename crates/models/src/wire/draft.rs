//! A reply while it is still arriving.

use std::collections::HashSet;

use depute_core::message::{Native, Reply, ToolCall, Usage};
use serde_json::Value;

use super::{
    Dialect, OnText,
    encoded::estimate,
    markup::{Ending, Filter, Garbled, Parts},
    tally,
};
use crate::{Completion, ErrorKind, RateHints, Request, refusal::Failure};

/// Bounds the calls, blocks or items of one reply, and so the time spent matching fragments to them.
pub(super) const MAX_PARTS: usize = 4096;
/// A model that garbles this many replies in a row will go on doing so, and each of them is paid for.
const MAX_GARBLED: u8 = 4;
/// In the native data, reasoning that came at the start of the text, with its tags.
pub(super) const TAGGED_REASONING: &str = "tagged_reasoning";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum End {
    Whole,
    OutputLimit,
}

#[derive(Default)]
pub(crate) struct Draft {
    /// As it came, with any markup.
    pub text: String,
    filter: Filter,
    pub calls: Vec<ToolCall>,
    pub native: Option<Value>,
    pub usage: Usage,
    /// How the model stopped. A stream that ends without saying was cut.
    pub end: Option<End>,
    /// Whether the format's last event has come.
    pub closed: bool,
    /// Grows with every event that is more than a keep-alive.
    pub progress: usize,
    /// Whether the model has said that it is reasoning. It may send nothing but keep-alives until it is done.
    pub is_reasoning: bool,
}

impl Draft {
    pub(super) fn new(filter: Filter) -> Self {
        Self {
            filter,
            ..Self::default()
        }
    }

    pub(super) fn say(&mut self, text: &str, on_text: &mut OnText<'_>) {
        if !text.is_empty() {
            self.progress += 1;
            self.text.push_str(text);
            self.filter.feed(&self.text, text, on_text);
        }
    }

    /// Notes reasoning that came apart from the text.
    pub(super) fn saw_reasoning(&mut self) {
        self.progress += 1;
        self.filter.saw_reasoning();
    }

    pub fn complete(
        self,
        dialect: &Dialect,
        request: &mut Request<'_>,
        rate: RateHints,
        on_text: &mut OnText<'_>,
    ) -> Result<Completion, Failure> {
        let Self {
            text,
            filter,
            mut calls,
            mut native,
            mut usage,
            ..
        } = self;
        if usage.input == 0 {
            usage.input = request.encoded.estimated_tokens();
        } else if dialect.config.cuts_prompts == Some(true) {
            tally::check(request, usage.input)?;
        }
        if usage.output == 0 {
            let calls: usize = calls
                .iter()
                .map(|call| call.name.len() + call.arguments.len())
                .sum();
            usage.output = estimate(
                text.len() + calls + native.as_ref().map_or(0, |data| data.to_string().len()),
            );
        }
        usage.nanodollars = usage
            .nanodollars
            .or_else(|| Some(dialect.config.price.as_ref()?.nanodollars(&usage)));
        let truncated = self.end == Some(End::OutputLimit);
        let ending = Ending {
            has_calls: !calls.is_empty(),
            truncated,
        };
        let parts = filter.finish(text, &request.prefix.tools, ending, on_text);
        let Parts {
            reasoning,
            answer: text,
            calls: written_calls,
            prefilled,
        } = parts.map_err(|garbled| ask_again(&garbled, &mut request.encoded.garbled))?;
        request.encoded.garbled = 0;
        calls.extend(written_calls);
        if let Some(prefilled) = prefilled {
            dialect.set_prefilled(prefilled);
        }
        if !reasoning.is_empty() {
            native.get_or_insert_default()[TAGGED_REASONING] = reasoning.into();
        }
        if truncated {
            calls = Vec::new();
            native = None;
        }
        repair(&mut calls);
        let native = native.map(|data| Native {
            model: dialect.id.clone(),
            data,
        });
        Ok(Completion {
            reply: Reply {
                text,
                calls,
                native,
            },
            usage,
            truncated,
            rate,
        })
    }
}

/// The failure for a garbled reply. It asks for another attempt, unless too many `in_a_row` have been garbled.
fn ask_again(garbled: &Garbled, in_a_row: &mut u8) -> Failure {
    let what = match garbled {
        Garbled::Call => "wrote a tool call as text that cannot be run",
        Garbled::Reasoning => "ended its reply in the middle of its reasoning",
    };
    *in_a_row += 1;
    if *in_a_row < MAX_GARBLED {
        return Failure::own(ErrorKind::Transient, what);
    }
    *in_a_row = 0;
    Failure::own(
        ErrorKind::Invalid,
        format!("{what}, {MAX_GARBLED} times in a row"),
    )
}

/// Gives each call an id of its own, a name and arguments.
fn repair(calls: &mut [ToolCall]) {
    let mut taken = HashSet::new();
    let several = calls.len() > 1;
    for call in calls {
        if call.id.is_empty() || (several && !taken.insert(call.id.clone())) {
            call.id = format!("call_{:016x}", fastrand::u64(..));
        }
        if call.name.is_empty() {
            call.name.push_str("unnamed");
        }
        if call.arguments.trim().is_empty() {
            call.arguments = "{}".into();
        }
    }
}

/// Refuses one more part if the reply has too many.
pub(super) fn room_for_part(parts: usize) -> Result<(), Failure> {
    match parts < MAX_PARTS {
        true => Ok(()),
        false => Err(Failure::own(
            ErrorKind::Invalid,
            format!("sent a reply of more than {MAX_PARTS} parts"),
        )),
    }
}
