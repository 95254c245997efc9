//! Matches waiting calls to room.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, VecDeque},
    time::Duration,
};

use super::{
    Admission, AttemptResult, Call, Failure, LONGEST_WAIT, LaneFigures, LaneId, Priority,
    ProviderFigures, RateHints, Target, Ticket, Verdict,
    lane::Lane,
    retry::{RetryAllowance, Tries, backoff},
    route::{Room, Route, RouteId, Sent},
};

/// Past this many routes the idle ones are forgotten, since users can bring keys and model names without end.
const ROUTES_KEPT: usize = 4096;

struct Attempt {
    lane: LaneId,
    route: RouteId,
    queued_at: Duration,
    sent: Option<Sent>,
    /// If it knows that its model is down, when it stops waiting for it.
    deadline: Option<Duration>,
}

/// An attempt that failed.
struct Setback {
    route: RouteId,
    sent: Sent,
    failure: Failure,
    hint: Option<Duration>,
    rate: RateHints,
    jitter: f64,
}

#[derive(Default)]
struct Key {
    routes: BTreeMap<String, RouteId>,
    cap: Option<usize>,
    in_flight: usize,
    /// Routes that wait for the cap, in the order in which they met it.
    held: VecDeque<RouteId>,
    retries: RetryAllowance,
}

/// Every limit on model calls, as a state machine.
///
/// After any change, take the [`admissions`](Self::admissions), and call [`tick`](Self::tick) at
/// [`next_tick`](Self::next_tick). No step's cost grows faster than the logarithm of the calls that wait.
#[derive(Default)]
pub struct Limiter {
    lanes: Vec<Lane>,
    keys: HashMap<u64, Key>,
    routes: BTreeMap<RouteId, Route>,
    attempts: BTreeMap<Ticket, Attempt>,
    alarms: BTreeSet<(Duration, RouteId)>,
    admissions: Vec<(Ticket, Admission)>,
    /// The source of tickets, turns and route numbers.
    counter: u64,
}

impl Limiter {
    /// Adds a lane that has no limit.
    pub fn add_lane(&mut self) -> LaneId {
        self.lanes.push(Lane::default());
        LaneId(self.lanes.len() - 1)
    }

    /// Sets a lane's limit; 0 is none.
    pub fn resize(&mut self, lane: LaneId, limit: usize, now: Duration) {
        self.lanes[lane.0].figures.limit = limit;
        self.serve_lane(lane, now);
    }

    /// Begins a call, which waits up to `timeout` for a model that is down. The limiter keeps nothing of it between
    /// attempts.
    pub fn call(&mut self, lane: LaneId, priority: Priority, timeout: Duration) -> Call {
        Call {
            ticket: Ticket(self.count()),
            lane,
            priority,
            tries: Tries::new(timeout),
        }
    }

    /// Asks for room for a call's next attempt.
    pub fn enqueue(&mut self, call: &Call, target: &Target<'_>, now: Duration) {
        let route = self.route_to(target);
        let deadline = call.tries.deadline();
        self.attempts.insert(
            call.ticket,
            Attempt {
                lane: call.lane,
                route,
                queued_at: now,
                sent: None,
                deadline,
            },
        );
        self.route(route).figures.waiting += 1;
        self.lanes[call.lane.0].push(route, call.priority, call.ticket);
        self.serve_lane(call.lane, now);
    }

    /// Withdraws an attempt, waiting or in flight. Does nothing if it has ended.
    pub fn leave(&mut self, ticket: Ticket, now: Duration) {
        if let Some(attempt) = self.remove(ticket) {
            self.pass_on(&attempt, now);
        }
    }

    /// Ends an attempt that was in flight, learns from it and says what follows. `jitter` is random, from 0 to 1.
    pub fn finish(
        &mut self,
        call: &mut Call,
        outcome: AttemptResult,
        rate: RateHints,
        jitter: f64,
        now: Duration,
    ) -> Verdict {
        let Some(
            attempt @ Attempt {
                sent: Some(sent),
                route: id,
                ..
            },
        ) = self.remove(call.ticket)
        else {
            return Verdict::Done;
        };
        self.route(id).read(rate, sent, now);
        let verdict = match outcome {
            AttemptResult::Replied(usage) => {
                // Not every provider counts cached tokens against its limit, and to guess high would waste it.
                self.route(id)
                    .succeeded(usage.tokens().saturating_sub(usage.cached));
                self.key(id).retries.earn();
                let figures = &mut self.lanes[call.lane.0].figures;
                figures.calls += 1;
                figures.usage += usage;
                Verdict::Done
            }
            AttemptResult::Failed(Failure::Final, _) => Verdict::Done,
            AttemptResult::Failed(failure, hint) => {
                let setback = Setback {
                    route: id,
                    sent,
                    failure,
                    hint,
                    rate,
                    jitter,
                };
                self.after_failure(call, &setback, now)
            }
        };
        self.pass_on(&attempt, now);
        verdict
    }

    fn after_failure(&mut self, call: &mut Call, setback: &Setback, now: Duration) -> Verdict {
        let &Setback {
            route: id,
            sent,
            failure,
            hint,
            rate,
            jitter,
        } = setback;
        let tries = &mut call.tries;
        let earlier = if failure == Failure::Rejected {
            tries.rejections
        } else {
            tries.faults
        };
        let has_answered = self.route(id).figures.calls > 0;
        let mut is_spent = tries.count(failure, now.saturating_sub(sent.at), has_answered, now);
        let mut is_shut = false;
        if failure == Failure::Rejected {
            self.lanes[call.lane.0].count_rejection(now);
            is_shut = self.route(id).rejected(rate, sent, now);
        }
        if let Some(hint) = hint.filter(|hint| *hint > LONGEST_WAIT) {
            return tries
                .wait_out(hint, now)
                .unwrap_or(Verdict::WaitTooLong(hint));
        }

        let mut delay = backoff(earlier, hint, jitter);
        let mut is_down = false;
        let waits_out = !tries.timeout.is_zero();
        if is_shut {
            (delay, is_down) = self.route(id).pause(hint, jitter, waits_out, sent, now);
        } else if failure != Failure::Rejected {
            if failure != Failure::Broken {
                is_down = self.route(id).faulted(call.ticket, waits_out, sent, now);
            }
            if !is_spent {
                let turn = self.key(id).retries.book(tries, delay, now);
                is_spent = turn.is_none();
                delay = turn.unwrap_or(delay);
            }
        }
        if is_down {
            self.report_outage(id, now);
        }
        match is_spent || is_down {
            true => tries.wait_out(delay, now).unwrap_or(Verdict::GiveUp),
            false => Verdict::Retry(delay),
        }
    }

    /// When time alone may let a call start.
    pub fn next_tick(&self) -> Option<Duration> {
        self.alarms.first().map(|(time, _)| *time)
    }

    /// Starts the calls that time has made room for.
    pub fn tick(&mut self, now: Duration) {
        while let Some(&(time, route)) = self.alarms.first().filter(|(time, _)| *time <= now) {
            self.alarms.remove(&(time, route));
            self.serve_route(route, now);
        }
    }

    /// The waits that have ended since this was last called.
    pub fn admissions(&mut self) -> impl Iterator<Item = (Ticket, Admission)> {
        self.admissions.drain(..)
    }

    /// A lane's figures.
    pub fn lane_figures(&self, lane: LaneId, now: Duration) -> LaneFigures {
        self.lanes[lane.0].figures(now)
    }

    /// The figures of each key and model that has been called.
    pub fn figures(&self) -> Vec<ProviderFigures> {
        self.routes.values().map(Route::figures).collect()
    }

    /// The limit learned for a model, if it has been called.
    pub fn learned_limit(&self, key_id: u64, model: &str) -> Option<usize> {
        Some(
            self.routes[self.keys.get(&key_id)?.routes.get(model)?]
                .figures()
                .limit,
        )
    }

    fn count(&mut self) -> u64 {
        self.counter += 1;
        self.counter
    }

    fn route(&mut self, id: RouteId) -> &mut Route {
        self.routes
            .get_mut(&id)
            .expect("a route is kept while anything names it")
    }

    fn key(&mut self, id: RouteId) -> &mut Key {
        self.keys
            .get_mut(&id.key)
            .expect("a key is kept as long as its routes")
    }

    fn route_to(&mut self, target: &Target<'_>) -> RouteId {
        let known = self
            .keys
            .get(&target.key_id)
            .and_then(|key| key.routes.get(target.model))
            .copied();
        let id = known.unwrap_or_else(|| {
            self.forget_idle_routes();
            let id = RouteId {
                key: target.key_id,
                number: self.count(),
            };
            self.keys
                .entry(id.key)
                .or_default()
                .routes
                .insert(target.model.to_owned(), id);
            self.routes.insert(id, Route::new(target));
            id
        });
        self.route(id).configure(target);
        self.key(id).cap = target.key_max_concurrent.filter(|&cap| cap > 0);
        id
    }

    fn forget_idle_routes(&mut self) {
        if self.routes.len() >= ROUTES_KEPT {
            self.routes
                .retain(|_, route| route.figures.in_flight + route.figures.waiting > 0);
            self.alarms.retain(|(_, id)| self.routes.contains_key(id));
            self.keys.retain(|_, key| {
                key.routes.retain(|_, id| self.routes.contains_key(id));
                key.held.retain(|id| self.routes.contains_key(id));
                !key.routes.is_empty()
            });
        }
    }

    fn remove(&mut self, ticket: Ticket) -> Option<Attempt> {
        let attempt = self.attempts.remove(&ticket)?;
        if attempt.sent.is_some() {
            self.lanes[attempt.lane.0].figures.in_flight -= 1;
            self.route(attempt.route).figures.in_flight -= 1;
            self.key(attempt.route).in_flight -= 1;
        } else {
            self.lanes[attempt.lane.0].remove(attempt.route, ticket);
            self.route(attempt.route).figures.waiting -= 1;
        }
        Some(attempt)
    }

    /// Tells the calls that wait for a model that it is down, unless they know and have time left.
    fn report_outage(&mut self, route: RouteId, now: Duration) {
        let must_hear = |attempt: &Attempt| {
            attempt.route == route
                && attempt.sent.is_none()
                && attempt.deadline.is_none_or(|deadline| deadline <= now)
        };
        let waiting = self
            .attempts
            .iter()
            .filter(|(_, attempt)| must_hear(attempt));
        for ticket in waiting.map(|(ticket, _)| *ticket).collect::<Vec<_>>() {
            self.remove(ticket);
            self.admissions.push((ticket, Admission::Outage));
        }
    }

    /// Offers the room that an attempt has left: first to whatever has been held back by its key.
    fn pass_on(&mut self, attempt: &Attempt, now: Duration) {
        while self.key(attempt.route).has_room()
            && let Some(held) = self.key(attempt.route).held.pop_front()
        {
            self.serve_route(held, now);
        }
        self.serve_lane(attempt.lane, now);
        self.serve_route(attempt.route, now);
    }

    /// Puts a lane that has room in line for each route that it waits for.
    fn serve_lane(&mut self, id: LaneId, now: Duration) {
        for route in self.lanes[id.0].routes() {
            let lane = &self.lanes[id.0];
            if lane.has_room() {
                let turn = lane.turn;
                self.route(route).line_up(id, turn);
                self.serve_route(route, now);
            }
        }
    }

    /// Starts calls on a route, one for each lane in turn, while there is room.
    fn serve_route(&mut self, id: RouteId, now: Duration) {
        while let Some(lane) = self.route(id).next_in_line() {
            if !(self.lanes[lane.0].has_room() && self.lanes[lane.0].waits_for(id)) {
                self.route(id).leave_line(lane);
                continue;
            }
            let key = self.key(id);
            if !key.has_room() {
                if !key.held.contains(&id) {
                    key.held.push_back(id);
                }
                return;
            }
            match self.route(id).room(now) {
                Room::Now => self.start(lane, id, now),
                Room::At(time) => return self.set_alarm(id, time),
                Room::Full => return,
            }
        }
    }

    fn set_alarm(&mut self, id: RouteId, time: Duration) {
        let earlier = std::mem::replace(&mut self.route(id).alarm, time);
        self.alarms.remove(&(earlier, id));
        self.alarms.insert((time, id));
    }

    fn start(&mut self, lane_id: LaneId, id: RouteId, now: Duration) {
        let turn = self.count();
        self.key(id).in_flight += 1;
        let route = self.route(id);
        route.figures.waiting -= 1;
        route.leave_line(lane_id);
        route.line_up(lane_id, turn);
        let sent = route.send(now);
        let lane = &mut self.lanes[lane_id.0];
        let ticket = lane.pop(id).expect("the lane waits for this route");
        let attempt = self
            .attempts
            .get_mut(&ticket)
            .expect("a waiting ticket has an attempt");
        attempt.sent = Some(sent);
        lane.turn = turn;
        lane.figures.in_flight += 1;
        lane.figures.queue_count += 1;
        lane.figures.queue_seconds += now.saturating_sub(attempt.queued_at).as_secs_f64();
        self.admissions.push((ticket, Admission::Start));
    }
}

impl Key {
    fn has_room(&self) -> bool {
        self.cap.is_none_or(|cap| self.in_flight < cap)
    }
}
