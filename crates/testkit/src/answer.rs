//! What a script can answer.

use std::time::Duration;

use serde_json::{Value, json};

use crate::{
    gate::Gate,
    reply::{Call, Reply},
};

/// A script's answer to one request.
#[derive(Clone, Debug)]
pub struct Answer {
    pub(crate) body: Body,
    pub(crate) status: u16,
    pub(crate) headers: Vec<(String, String)>,
    pub(crate) delay: Duration,
    pub(crate) gates: Vec<Gate>,
    pub(crate) pace: Duration,
    pub(crate) hangs: bool,
    pub(crate) reply: Reply,
}

#[derive(Clone, Debug)]
pub(crate) enum Body {
    Reply,
    Raw(Vec<Vec<u8>>),
    Fault(String),
}

/// A reply in words. Unless told otherwise, a reply costs 100 tokens in and 20 out.
pub fn say(text: impl Into<String>) -> Answer {
    Answer::new(Body::Reply).saying(text)
}

/// A reply that calls tools.
pub fn calls(calls: impl IntoIterator<Item = Call>) -> Answer {
    let mut answer = Answer::new(Body::Reply);
    answer.reply.calls = calls.into_iter().collect();
    answer
}

/// An HTTP error that carries `message`.
pub fn refuse(status: u16, message: impl Into<String>) -> Answer {
    let body = json!({ "type": "error", "error": { "type": "error", "message": message.into() } });
    raw([body.to_string()])
        .status(status)
        .header("content-type", "application/json")
}

/// A 429 that asks for a second's wait.
pub fn rate_limited() -> Answer {
    refuse(429, "Too many requests").header("retry-after", "1")
}

/// No answer, until the client hangs up.
pub fn never() -> Answer {
    say("").when(&Gate::new())
}

/// A body of exactly these chunks, as an event stream unless a header says otherwise.
pub fn raw(chunks: impl IntoIterator<Item = impl Into<Vec<u8>>>) -> Answer {
    Answer::new(Body::Raw(chunks.into_iter().map(Into::into).collect()))
}

/// A stream of exactly these events.
pub fn events(events: impl IntoIterator<Item = Value>) -> Answer {
    raw(events
        .into_iter()
        .map(|event| crate::streams::frame(&event)))
}

/// A Chat Completions stream of these deltas, which ends for `finish_reason`.
pub fn deltas(deltas: impl IntoIterator<Item = Value>, finish_reason: &str) -> Answer {
    let last = json!({ "choices": [{ "index": 0, "delta": {}, "finish_reason": finish_reason }] });
    events(
        deltas
            .into_iter()
            .map(|delta| json!({ "choices": [{ "index": 0, "delta": delta }] }))
            .chain([last]),
    )
}

impl Answer {
    fn new(body: Body) -> Self {
        Self {
            body,
            status: 200,
            headers: Vec::new(),
            delay: Duration::ZERO,
            gates: Vec::new(),
            pace: Duration::ZERO,
            hangs: false,
            reply: Reply {
                input: 100,
                output: 20,
                ..Reply::default()
            },
        }
    }

    /// Refuses the request, and records `what` among the provider's faults.
    pub fn fault(what: impl Into<String>) -> Self {
        Self::new(Body::Fault(what.into()))
    }

    /// Sets the words that come before any calls.
    pub fn saying(mut self, text: impl Into<String>) -> Self {
        self.reply.text = text.into();
        self
    }

    /// Reasons first, in the way of the request's format.
    pub fn reasoning(mut self, reasoning: impl Into<String>) -> Self {
        self.reply.reasoning = reasoning.into();
        self
    }

    /// Waits this long, after any gates, before answering.
    pub fn after(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }

    /// Waits for `gate` to open.
    pub fn when(mut self, gate: &Gate) -> Self {
        self.gates.push(gate.clone());
        self
    }

    /// Waits this long before each event or chunk.
    pub fn paced(self, pace: Duration) -> Self {
        Self { pace, ..self }
    }

    /// Breaks off just before the end of the reply's content.
    pub fn cut(mut self) -> Self {
        self.reply.cut = true;
        self
    }

    /// Keeps the stream open, in silence, after its last byte.
    pub fn hang(self) -> Self {
        Self {
            hangs: true,
            ..self
        }
    }

    /// Stops at the output limit.
    pub fn truncated(mut self) -> Self {
        self.reply.truncated = true;
        self
    }

    /// Sets the HTTP status.
    pub fn status(self, status: u16) -> Self {
        Self { status, ..self }
    }

    /// Sets a response header.
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Sets the tokens to report.
    pub fn usage(mut self, input: u64, output: u64) -> Self {
        self.reply.input = input;
        self.reply.output = output;
        self
    }

    /// Reports this many of the input tokens as read from the cache.
    pub fn cached(mut self, cached: u64) -> Self {
        self.reply.cached = cached;
        self
    }
}
