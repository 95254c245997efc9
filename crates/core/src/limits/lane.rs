//! One user's calls: their limit, their queues and their figures.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    time::Duration,
};

use serde::{Deserialize, Serialize};

use super::{Ticket, route::RouteId};
use crate::message::Usage;

/// How many leads in a row may pass a waiting sub-agent.
const MAX_OVERTAKES: u32 = 3;
const RECENT_SECONDS: u64 = 60;

/// Whose call it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Priority {
    /// A person is waiting for it.
    Lead,
    /// An agent is waiting for it.
    SubAgent,
}

/// A lane's state, and its totals since the process began.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct LaneFigures {
    /// Requests under way.
    pub in_flight: usize,
    /// Calls waiting for room. Those in backoff are not counted.
    pub waiting: usize,
    /// The most that may be in flight; 0 is no limit.
    pub limit: usize,
    /// Calls that got a reply.
    pub calls: u64,
    /// Requests that a provider had no room for.
    pub rejections: u64,
    /// Those of the last minute.
    pub recent_rejections: u64,
    /// Tokens spent.
    pub usage: Usage,
    /// The time that requests waited before they started.
    pub queue_seconds: f64,
    /// Requests started, retries included.
    pub queue_count: u64,
}

#[derive(Default)]
pub(super) struct Lane {
    pub figures: LaneFigures,
    /// When it was last served, counted in admissions. The lane served longest ago goes next.
    pub turn: u64,
    /// Its waiting calls, apart for each route so that a slow provider holds up no other. None is empty.
    queues: BTreeMap<RouteId, Queue>,
    overtakes: u32,
    /// Rejections in each recent second.
    recent: VecDeque<(u64, u64)>,
}

#[derive(Default)]
struct Queue {
    leads: BTreeSet<Ticket>,
    sub_agents: BTreeSet<Ticket>,
}

impl Queue {
    /// The next call, ranked so that the least goes first.
    fn head(&self, overtakes: u32) -> Option<(bool, Ticket)> {
        let leads_yield = overtakes >= MAX_OVERTAKES;
        let lead = self.leads.first().map(|&ticket| (leads_yield, ticket));
        lead.into_iter()
            .chain(
                self.sub_agents
                    .first()
                    .map(|&ticket| (!leads_yield, ticket)),
            )
            .min()
    }
}

impl Lane {
    pub fn has_room(&self) -> bool {
        self.figures.limit == 0 || self.figures.in_flight < self.figures.limit
    }

    pub fn push(&mut self, route: RouteId, priority: Priority, ticket: Ticket) {
        let queue = self.queues.entry(route).or_default();
        match priority {
            Priority::Lead => queue.leads.insert(ticket),
            Priority::SubAgent => queue.sub_agents.insert(ticket),
        };
        self.figures.waiting += 1;
    }

    pub fn remove(&mut self, route: RouteId, ticket: Ticket) {
        let Some(queue) = self.queues.get_mut(&route) else {
            return;
        };
        self.figures.waiting -=
            usize::from(queue.leads.remove(&ticket) || queue.sub_agents.remove(&ticket));
        if queue.head(0).is_none() {
            self.queues.remove(&route);
        }
    }

    /// Takes the next call that waits for `route`.
    pub fn pop(&mut self, route: RouteId) -> Option<Ticket> {
        let queue = self.queues.get(&route)?;
        let (_, ticket) = queue.head(self.overtakes)?;
        let overtook = queue.leads.contains(&ticket)
            && self
                .queues
                .values()
                .any(|queue| !queue.sub_agents.is_empty());
        self.overtakes = if overtook {
            self.overtakes.saturating_add(1)
        } else {
            0
        };
        self.remove(route, ticket);
        Some(ticket)
    }

    pub fn waits_for(&self, route: RouteId) -> bool {
        self.queues.contains_key(&route)
    }

    /// The routes that it waits for, the one with the most deserving call first.
    pub fn routes(&self) -> Vec<RouteId> {
        let mut routes: Vec<_> = self.queues.keys().copied().collect();
        routes.sort_by_key(|route| self.queues[route].head(self.overtakes));
        routes
    }

    pub fn count_rejection(&mut self, now: Duration) {
        self.figures.rejections += 1;
        self.recent
            .retain(|(second, _)| second + RECENT_SECONDS > now.as_secs());
        match self.recent.back_mut() {
            Some((second, count)) if *second == now.as_secs() => *count += 1,
            _ => self.recent.push_back((now.as_secs(), 1)),
        }
    }

    pub fn figures(&self, now: Duration) -> LaneFigures {
        let recent = self
            .recent
            .iter()
            .filter(|(second, _)| second + RECENT_SECONDS > now.as_secs());
        LaneFigures {
            recent_rejections: recent.map(|(_, count)| count).sum(),
            ..self.figures.clone()
        }
    }
}
