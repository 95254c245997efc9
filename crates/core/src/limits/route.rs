//! What has been learned of one model on one key.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use serde::{Deserialize, Serialize};

use super::{
    LaneId, RateHints, Target, Ticket,
    breaker::{Breaker, probe_gap},
    quota::Bucket,
    retry::backoff,
    window::Window,
};

/// A provider that has taken nothing for this long, over this many tries, is taken to be down.
const OUTAGE: Duration = Duration::from_secs(20);
const OUTAGE_TRIES: u32 = 3;
/// An outage that nothing has confirmed for this long after its last pause is forgotten.
const OUTAGE_MEMORY: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct RouteId {
    pub key: u64,
    pub number: u64,
}

/// The state of one model on one key.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ProviderFigures {
    /// The model, as `provider/model`.
    pub model: String,
    /// Tells keys apart. It derives from the key, so it is never serialised.
    #[serde(skip)]
    pub key_id: u64,
    /// Whether the key is a user's own.
    pub personal: bool,
    /// The learned limit on calls in flight, within the operator's cap.
    pub limit: usize,
    /// Requests under way.
    pub in_flight: usize,
    /// Calls waiting, whether for this limit or their user's.
    pub waiting: usize,
    /// Calls that got a reply.
    pub calls: u64,
    /// Requests that the provider had no room for.
    pub rejections: u64,
}

#[derive(Default)]
pub(super) struct Route {
    pub figures: ProviderFigures,
    /// The lanes that wait for it and may have room, by their turn.
    line: BTreeSet<(u64, LaneId)>,
    turns: BTreeMap<LaneId, u64>,
    /// When it last asked to be looked at again.
    pub alarm: Duration,
    cap: Option<usize>,
    window: Window,
    paused_until: Duration,
    outage: Option<Outage>,
    breaker: Option<Breaker>,
    requests: Bucket,
    tokens: Bucket,
    /// A running mean of a call's tokens.
    typical_tokens: f64,
}

/// A time in which every request is rejected.
#[derive(Clone, Copy)]
struct Outage {
    since: Duration,
    tries: u32,
}

/// How things stood when a request went out.
#[derive(Clone, Copy)]
pub(super) struct Sent {
    pub at: Duration,
    crowd: usize,
    marks: [f64; 2],
}

pub(super) enum Room {
    Now,
    At(Duration),
    /// Only when a call ends.
    Full,
}

impl Route {
    pub fn new(target: &Target<'_>) -> Self {
        let Target {
            key_id,
            model,
            personal,
            ..
        } = *target;
        Self {
            figures: ProviderFigures {
                model: model.into(),
                key_id,
                personal,
                ..Default::default()
            },
            ..Self::default()
        }
    }

    /// Puts a lane in line, unless it already has a place.
    pub fn line_up(&mut self, lane: LaneId, turn: u64) {
        self.line
            .insert((*self.turns.entry(lane).or_insert(turn), lane));
    }

    pub fn leave_line(&mut self, lane: LaneId) {
        if let Some(turn) = self.turns.remove(&lane) {
            self.line.remove(&(turn, lane));
        }
    }

    pub fn next_in_line(&self) -> Option<LaneId> {
        self.line.first().map(|(_, lane)| *lane)
    }

    pub fn configure(&mut self, target: &Target<'_>) {
        self.cap = target.max_concurrent.filter(|&cap| cap > 0);
    }

    pub fn figures(&self) -> ProviderFigures {
        ProviderFigures {
            limit: self.window.limit.min(self.cap.unwrap_or(usize::MAX)),
            ..self.figures.clone()
        }
    }

    /// When a waiting call can start. Widens the limit if that is due and all that it lacks.
    pub fn room(&mut self, now: Duration) -> Room {
        let in_flight = self.figures.in_flight;
        if self.cap.is_some_and(|cap| in_flight >= cap) {
            return Room::Full;
        }
        let ready = self
            .paused_until
            .max(self.requests.ready_at(1.0))
            .max(self.tokens.ready_at(self.typical_tokens));
        let ready = self
            .breaker
            .as_ref()
            .map_or(ready, |breaker| breaker.next_probe.max(ready));
        if ready > now {
            return Room::At(ready);
        }
        if in_flight >= self.window.limit && self.window.widen_at <= now {
            self.window.widen(now);
        }
        if in_flight < self.window.limit {
            Room::Now
        } else {
            Room::At(self.window.widen_at)
        }
    }

    pub fn send(&mut self, now: Duration) -> Sent {
        self.figures.in_flight += 1;
        if let Some(breaker) = &mut self.breaker {
            breaker.note_request(now);
        }
        let marks = [
            self.requests.spend(1.0, now),
            self.tokens.spend(self.typical_tokens, now),
        ];
        Sent {
            at: now,
            crowd: self.figures.in_flight,
            marks,
        }
    }

    pub fn read(&mut self, rate: RateHints, sent: Sent, now: Duration) {
        let age = now.saturating_sub(sent.at);
        self.requests.read(rate.requests, sent.marks[0], age, now);
        self.tokens.read(rate.tokens, sent.marks[1], age, now);
    }

    pub fn succeeded(&mut self, tokens: u64) {
        self.figures.calls += 1;
        self.outage = None;
        self.breaker = None;
        self.typical_tokens +=
            (tokens as f64 - self.typical_tokens) / self.figures.calls.min(8) as f64;
    }

    /// Takes in a rejection, and returns whether the provider has room for no call at all.
    pub fn rejected(&mut self, rate: RateHints, sent: Sent, now: Duration) -> bool {
        self.figures.rejections += 1;
        let spent = rate
            .requests
            .is_some_and(|requests| requests.remaining == 0)
            || rate
                .tokens
                .is_some_and(|tokens| (tokens.remaining as f64) < self.typical_tokens);
        // A spent allowance says nothing of how many calls fit at once.
        spent
            || self.window.narrow(
                sent.crowd.max(self.figures.in_flight + 1),
                now.saturating_sub(sent.at),
                now,
            )
    }

    /// Takes in a server error or a failed connection, and returns whether the model is down.
    pub fn faulted(&mut self, call: Ticket, waits_out: bool, sent: Sent, now: Duration) -> bool {
        // Calls that will not wait out an outage must fail quickly, so they never slow each other down.
        if !waits_out
            && self
                .breaker
                .as_ref()
                .is_none_or(|breaker| breaker.down_for(now).is_none())
        {
            return false;
        }
        let breaker = Breaker::after_fault(self.breaker.take(), call, sent.at, now);
        self.breaker
            .insert(breaker)
            .down_for(now)
            .is_some_and(|age| age >= OUTAGE)
    }

    /// Holds every call back. Returns for how long, and whether the model is down.
    pub fn pause(
        &mut self,
        hint: Option<Duration>,
        jitter: f64,
        waits_out: bool,
        sent: Sent,
        now: Duration,
    ) -> (Duration, bool) {
        let remembered = self
            .outage
            .filter(|_| sent.at <= self.paused_until + OUTAGE_MEMORY);
        let outage = self.outage.insert(remembered.unwrap_or(Outage {
            since: now,
            tries: 0,
        }));
        // Requests that were already out when the pause began are all one try.
        outage.tries += u32::from(sent.at >= self.paused_until);
        let age = now.saturating_sub(outage.since);
        let is_down = outage.tries >= OUTAGE_TRIES && age >= OUTAGE;
        let mut delay = backoff(outage.tries.saturating_sub(1), hint, jitter);
        if is_down {
            delay = if waits_out {
                delay.max(probe_gap(age))
            } else {
                hint.unwrap_or_default()
            };
        }
        self.paused_until = self.paused_until.max(now + delay);
        self.window.reopen_at(self.paused_until);
        (delay, is_down)
    }
}
