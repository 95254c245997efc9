//! Turns a reply whose stream has ended into a [`Completion`].

use std::collections::HashSet;

use depute_core::message::{Native, Reply, ToolCall};
use depute_text::text;

use super::{
    dialect::Dialect,
    draft::{Draft, End, TAGGED_REASONING},
    dropped_input,
    markup::{Ending, Malformed, Parts},
};
use crate::{
    Completion, ErrorKind, RateHints, Request, encoded::estimate, model::OnText, refusal::Failure,
};

/// After this many malformed replies in a row we give up, as the next is unlikely to be better and each costs money.
const MAX_MALFORMED: u8 = 4;

impl Draft {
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
        } else if dialect.model.config.cuts_prompts == Some(true) {
            dropped_input::check(request, usage.input)?;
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
            .or_else(|| Some(dialect.model.config.price.as_ref()?.nanodollars(&usage)));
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
        } = parts.map_err(|malformed| ask_again(&malformed, &mut request.encoded.malformed))?;
        request.encoded.malformed = 0;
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
            model: dialect.model.id.clone(),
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

/// The failure for a malformed reply. It asks for another attempt, unless too many `in_a_row` were malformed.
fn ask_again(malformed: &Malformed, in_a_row: &mut u8) -> Failure {
    let what = match malformed {
        Malformed::Call => text!("model-did-garble-call"),
        Malformed::Reasoning => text!("model-did-stop-in-reasoning"),
    };
    *in_a_row += 1;
    if *in_a_row < MAX_MALFORMED {
        return Failure::observed(ErrorKind::Transient, what);
    }
    *in_a_row = 0;
    Failure::observed(
        ErrorKind::Invalid,
        text!(
            "model-did-repeatedly",
            what,
            count = u32::from(MAX_MALFORMED)
        ),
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
