//! A lead and its sub-agents at work, in the one process that owns their journal.

mod call_state;
mod merge;
mod resources;
mod review;
pub mod shell;
mod under_way;

use std::{
    collections::{BTreeMap, HashMap},
    pin::pin,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU64, Ordering::SeqCst},
    },
    time::Duration,
};

use depute_core::{
    budget::Budget,
    event::{Asker, Assignment, Entry, Event, Fact, Origin},
    id::AgentId,
    message::Prefix,
    orders::{Granted, Ruling},
    state::State,
    view::Signal,
};
use depute_store::{Lease, SessionRow};
use depute_text::{Text, text};
use depute_workspace::View;
use parking_lot::Mutex;
use tokio::sync::Notify;

pub use self::resources::Approval;
pub(crate) use self::resources::{Approver, Resources, Toolkit};
use super::journal::{Journals, checkpoint::NewCheckpoint, stored};
use crate::{
    Error,
    context::{project::Project, sources::Sources},
    services::tenant::worded_for,
    services::{
        stages,
        tenant::Tenant,
        workspaces::{OpenWorkspace, Workspaces},
    },
    support::clock,
};

/// The longest pause between attempts at something that must succeed in the end.
pub const MAX_PAUSE: Duration = Duration::from_secs(2);

/// This process no longer owns the journal, and must leave the session alone.
#[derive(Debug)]
pub(crate) struct Lost;

/// A role, and the names of its parent's tools if it has a parent.
pub(crate) type PrefixKey = (Arc<str>, Option<Vec<String>>);
/// A prefix with its id.
pub(crate) type SharedPrefix = (Arc<str>, Arc<Prefix>);

/// How the rest of the process gets the attention of a session's owner.
#[derive(Default)]
pub(crate) struct Signals {
    /// Whether the store may hold commands that it has not read.
    pub commanded: AtomicBool,
    pub attention: Notify,
}

pub(crate) struct Tree {
    pub budget: Arc<Budget>,
    pub journals: Arc<Journals>,
    pub workspaces: Arc<Workspaces>,
    pub sources: Arc<Sources>,
    pub toolkit: Arc<Toolkit>,
    pub row: SessionRow,
    pub tenant: Arc<Tenant>,
    /// Where it works, or why it cannot.
    pub opened: Result<Arc<OpenWorkspace>, Text>,
    pub project: Mutex<Arc<Project>>,
    pub prefixes: Mutex<HashMap<PrefixKey, SharedPrefix>>,
    /// Held while goals are changed or judged, so that none changes under a merge.
    pub reviewing: tokio::sync::Mutex<()>,
    /// Held by an accept of work that has a check, from its start to its end.
    checking: tokio::sync::Mutex<()>,
    /// People's accepts that have had a task of their own, by command, and whether each is still under way.
    pub accepts: Mutex<HashMap<String, bool>>,
    cancels: AtomicU64,
    calls_under_way: Mutex<BTreeMap<AgentId, call_state::CallState>>,
    /// The endpoints that a call has waited for in vain. Until they answer, no other call waits as long again.
    pub given_up_on: Mutex<Vec<u16>>,
    pub lease: Lease,
    pub signals: Arc<Signals>,
    journal: Mutex<Journal>,
    /// The position that the store holds. Whoever locks it saves for all.
    saved: tokio::sync::Mutex<u64>,
    /// Rung when a run is told to stop, or the work on a goal may have been replaced.
    stops: Notify,
    /// Rung when a run's end may let another go on.
    ends: Notify,
}

struct Journal {
    state: State,
    unsaved: Vec<Entry>,
}

impl Tree {
    /// Takes up a session whose journal is leased, and whose stored entries fold to `state`.
    pub async fn new(
        resources: &Resources,
        row: SessionRow,
        lease: Lease,
        state: State,
        tenant: Arc<Tenant>,
        signals: Arc<Signals>,
    ) -> Self {
        let opened = resources
            .workspaces
            .open(&row.folder)
            .map_err(|error| error.text().clone());
        // A lead's run reads the project afresh, so only work that is carried on needs it now.
        let project = match &opened {
            Ok(opened) if state.position > 0 => {
                Project::load(&resources.sources, &opened.workspace).await
            }
            _ => Project::default(),
        };
        Self {
            budget: resources.budget.clone(),
            journals: resources.journals.clone(),
            workspaces: resources.workspaces.clone(),
            sources: resources.sources.clone(),
            toolkit: resources.toolkit.clone(),
            project: Mutex::new(project.into()),
            prefixes: Mutex::default(),
            calls_under_way: Mutex::default(),
            given_up_on: Mutex::default(),
            reviewing: Default::default(),
            checking: Default::default(),
            accepts: Mutex::default(),
            cancels: Default::default(),
            saved: state.position.into(),
            journal: Mutex::new(Journal {
                state,
                unsaved: Vec::new(),
            }),
            stops: Notify::new(),
            ends: Notify::new(),
            row,
            tenant,
            opened,
            lease,
            signals,
        }
    }

    pub fn into_state(self) -> State {
        self.journal.into_inner().state
    }

    pub fn read<T>(&self, look: impl FnOnce(&State) -> T) -> T {
        look(&self.journal.lock().state)
    }

    /// Folds in the facts that `decide` draws from the state, with nothing in between. They are saved together.
    pub fn decide<T>(&self, decide: impl FnOnce(&State) -> (Vec<Fact>, T)) -> T {
        let Journal { state, unsaved } = &mut *self.journal.lock();
        let (facts, outcome) = decide(state);
        let at = clock::now();
        for (agent, mut event) in facts {
            if let Some(text) = event.text_mut() {
                *text = worded_for(&self.row.user, text);
            }
            let entry = Entry {
                seq: state.position + 1,
                at,
                agent,
                event,
            };
            state.apply(&entry);
            self.ring(state, &entry);
            unsaved.push(entry);
        }
        outcome
    }

    pub fn record(&self, facts: impl IntoIterator<Item = Fact>) {
        self.decide(|_| (facts.into_iter().collect(), ()));
    }

    /// Records an order together with its answer, so that a crash cannot part them.
    pub fn grant(&self, asker: &Asker, order: impl FnOnce(&State) -> Ruling) {
        self.decide(|state| match order(state) {
            Ok(Granted { facts, answer }) => (answered(facts, asker, answer, false), ()),
            Err(refusal) => (answered(Vec::new(), asker, refusal, true), ()),
        });
    }

    fn ring(&self, state: &State, entry: &Entry) {
        match &entry.event {
            Event::Stopping(stop) => {
                self.cancels.fetch_add(
                    (entry.agent.is_lead() && stop.status.stops_tree()).into(),
                    SeqCst,
                );
                self.stops.notify_waiters();
                self.signals.attention.notify_one();
            }
            Event::RunQueued(Assignment {
                origin: Origin::Blocking { .. },
                ..
            })
            | Event::Retrying { .. } => self.signals.attention.notify_one(),
            Event::RunQueued(_) | Event::GoalClosed { .. } | Event::GoalSet { .. } => {
                // Every working agent listens, so this is rung only when a check has to hear it.
                if self.checking.try_lock().is_err() {
                    self.stops.notify_waiters();
                }
                self.signals.attention.notify_one()
            }
            Event::RunEnded { status, .. } => {
                *self.tenant.ended_runs.lock().entry(*status).or_default() += 1;
                let run = state.latest_run(&entry.agent);
                let parent = state.agent(&entry.agent).parent.as_ref();
                let siblings_remain =
                    parent.is_some_and(|parent| state.agent(parent).open_calls().is_some());
                if !siblings_remain
                    || run.is_some_and(|run| run.stop.is_some() || run.blocked_call().is_none())
                {
                    self.ends.notify_waiters();
                }
            }
            _ => {}
        }
    }

    /// Returns once all that has been recorded is in the store. Nothing leaves the process before what led to it:
    /// no request, no side effect and no entry for a reader. While the store fails, this waits and says why.
    pub async fn save(&self) -> Result<(), Lost> {
        let wanted = self.read(|state| state.position);
        let mut saved = self.saved.lock().await;
        if *saved >= wanted {
            return Ok(());
        }
        let (entries, unread) = {
            let journal = &mut *self.journal.lock();
            (
                std::mem::take(&mut journal.unsaved),
                journal.state.lead().inbox.len(),
            )
        };
        // They went with a task that was aborted.
        let last = entries.last().ok_or(Lost)?.seq;
        let counts_tokens = self.tenant.profile().counts_tokens();
        let append = || {
            let append = stored::append(&self.row.name, &entries, unread, counts_tokens);
            self.journals.store.append(&self.lease, append)
        };
        if !self.retry_forever(append).await {
            return Err(Lost);
        }
        *saved = last;
        self.journals.hub.publish(&self.row.id, entries);
        Ok(())
    }

    /// Brings back the agents and outputs that the state has shed.
    pub async fn recall_shed_work(&self) {
        let saved = self.saved.lock().await;
        if self.read(State::is_whole) {
            return;
        }
        let load = || self.journals.load_whole(&self.row, *saved);
        let mut whole = self.retry_forever(load).await;
        let Journal { state, unsaved } = &mut *self.journal.lock();
        // Otherwise the journal has moved on without this owner, which its next save finds out.
        if whole.position == *saved && *saved + unsaved.len() as u64 == state.position {
            unsaved.iter().for_each(|entry| whole.apply(entry));
            *state = whole;
        }
    }

    /// Folds in the stored entry that brought the session to rest, and takes a checkpoint if one is due.
    pub async fn note_rest(&self, rested: &Entry) {
        let checkpoint = {
            let state = &mut self.journal.lock().state;
            state.apply(rested);
            NewCheckpoint::take(state)
        };
        if let Some(checkpoint) = checkpoint {
            checkpoint.save(&self.journals.store, &self.row.id).await;
        }
    }

    /// Tries until it works, telling the session's readers why it does not.
    pub async fn retry_forever<T, E: Into<Error>, F>(&self, mut attempt: impl FnMut() -> F) -> T
    where
        F: Future<Output = Result<T, E>>,
    {
        let mut pause = Duration::from_millis(100);
        loop {
            let error = match attempt().await {
                Ok(value) => return value,
                Err(error) => error.into(),
            };
            tracing::error!(
                session = self.row.id,
                %error, "the session cannot go on, and will try again"
            );
            let error = worded_for(&self.row.user, error.text());
            self.signal(|| Signal::Trouble(error));
            tokio::time::sleep(pause).await;
            pause = MAX_PAUSE.min(pause * 2);
        }
    }

    /// Passes something that is not stored to the session's readers.
    fn signal(&self, signal: impl FnOnce() -> Signal) {
        self.journals.hub.signal(&self.row.id, signal);
    }

    /// Returns once an agent's run has been told to stop.
    pub async fn stopped(&self, agent: &AgentId) {
        self.until(&self.stops, |state| {
            state.live_run(agent).is_none_or(|run| run.stop.is_some())
        })
        .await;
    }

    /// Returns once `holds`, which only the end of a stopped run, a background run or a parent's last may make true.
    pub async fn after_runs(&self, holds: impl Fn(&State) -> bool) {
        self.until(&self.ends, holds).await;
    }

    async fn until(&self, bell: &Notify, holds: impl Fn(&State) -> bool) {
        loop {
            let rung = pin!(bell.notified());
            if self.read(&holds) {
                return;
            }
            rung.await;
        }
    }

    /// The files as an agent sees them, unless it has no stage now.
    pub fn view(&self, agent: &AgentId) -> Option<View> {
        let opened = self.opened.as_ref().ok()?;
        self.read(|state| stages::view(&opened.workspace, &self.row.id, state, agent))
    }

    /// The same, or else why there are none.
    fn stage_of(&self, agent: &AgentId) -> Result<View, Text> {
        let why_not = || {
            self.opened
                .as_ref()
                .err()
                .cloned()
                .unwrap_or_else(|| text!("change-stage-gone"))
        };
        self.view(agent).ok_or_else(why_not)
    }

    pub fn project(&self) -> Arc<Project> {
        self.project.lock().clone()
    }
}

/// `facts`, followed by the answer that `asker` is owed.
fn answered(mut facts: Vec<Fact>, asker: &Asker, text: Text, refused: bool) -> Vec<Fact> {
    let answer = match asker {
        Asker::Call(call) => Event::CallEnded {
            call: *call,
            content: text.to_string().into(),
            ms: 0,
            failed: refused,
            seen: None,
        },
        Asker::Command(id) => Event::CommandEnded {
            command: id.clone(),
            text,
            refused,
        },
        Asker::Run => return facts,
    };
    facts.push((AgentId::lead(), answer));
    facts
}
