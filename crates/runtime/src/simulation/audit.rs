//! Checks the journals against the invariants and against what really happened. It shares no logic with the fold.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
    sync::Arc,
};

use depute_core::{
    event::{Asker, Assignment, Entry, Event, Merge, Origin},
    goal::Binding,
    id::{AgentId, GoalId},
    message::Reply,
    run::Status,
};
use serde_json::Value;

use super::{
    budget,
    model::{DOWN, READ_ONLY},
    world::{Facts, SESSIONS},
};

/// What the quick batch must reach, by [`kind`].
pub const MUST_OCCUR: &[&str] = &[
    "call_ended unknown",
    "calls_reopened",
    "check_ended",
    "compacted",
    "merge_ended",
    "merge_ended conflict",
    "reminded",
    "recheck_ended",
    "retrying",
    "retrying outage",
    "run_ended cancelled",
    "run_ended conflict",
    "run_ended failed",
    "run_ended out_of_budget",
    "run_ended step_limit",
    "run_ended superseded",
    "run_queued resumed",
    "run_queued send_back",
    "withdrawn",
];

/// An entry's type, with a word on how it went.
pub fn kind(entry: &Entry) -> String {
    let detail = match &entry.event {
        Event::RunEnded { status, .. } => format!(" {status}"),
        Event::MergeEnded { conflicts } if !conflicts.is_empty() => " conflict".into(),
        Event::RunQueued(Assignment {
            origin: Origin::Background {
                send_back: true, ..
            },
            ..
        }) => " send_back".into(),
        Event::RunQueued(Assignment { resumed: true, .. }) => " resumed".into(),
        Event::Retrying {
            outage_left_ms: Some(_),
            ..
        } => " outage".into(),
        Event::CallEnded { content, .. } if content.text.contains("runtime was interrupted") => {
            " unknown".into()
        }
        Event::PrefixDefined { .. } => return "prefix_defined".into(),
        _ => String::new(),
    };
    format!(
        "{}{detail}",
        serde_json::json!(entry.event)["type"].as_str().unwrap()
    )
}

pub fn audit(facts: &Facts, journals: &[Vec<Entry>], root: &Path) {
    assert!(facts.faults.is_empty(), "{}", facts.faults[0]);
    assert!(
        facts.effects.values().all(|times| *times == 1),
        "invariant 12: a side effect was repeated"
    );
    let mut heard = Vec::new();
    let mut journaled = BTreeSet::new();
    let mut called = String::new();
    let mut landed: BTreeMap<&str, Marks> = BTreeMap::new();
    for ((user, _), journal) in SESSIONS.iter().zip(journals) {
        let mut books = Books::default();
        for entry in journal {
            books.enter(entry, facts);
            match &entry.event {
                Event::UserSaid { message, .. } => heard.push(message.content.text.to_string()),
                Event::Replied { reply, .. } => {
                    journaled.extend(Some(reply.text.clone()).filter(|text| !text.is_empty()));
                    called.extend(reply.calls.iter().map(|call| call.arguments.as_str()));
                }
                _ => {}
            }
        }
        assert!(
            journal
                .last()
                .is_none_or(|last| matches!(last.event, Event::Rested { .. })),
            "a journal does not end at rest"
        );
        landed
            .entry(user)
            .or_default()
            .extend(books.agent(&AgentId::lead()).marks.clone());
    }
    for effect in facts.effects.keys() {
        assert!(
            called.contains(effect),
            "invariant 12: {effect} happened, and its agent does not know"
        );
    }
    for message in &facts.acknowledged {
        assert_eq!(
            heard.iter().filter(|text| *text == message).count(),
            1,
            "invariant 2: {message} was acknowledged"
        );
    }
    let mut answered = BTreeSet::new();
    for (reply, request) in &facts.replies {
        assert!(
            !answered.contains(request),
            "a journaled reply was paid for twice: {request}"
        );
        answered.extend(journaled.contains(reply).then_some(request));
    }
    landed
        .iter()
        .for_each(|(user, marks)| audit_files(&root.join(user), marks, &called));
}

/// The unique file names and words that an agent has written, and whether each is certain to be there.
type Marks = BTreeMap<String, bool>;

fn audit_files(workspace: &Path, marks: &Marks, called: &str) {
    let names = std::fs::read_dir(workspace)
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let shared = std::fs::read_to_string(workspace.join("shared")).unwrap();
    let words = shared
        .split_whitespace()
        .filter(|word| !word.starts_with("slot"))
        .map(str::to_owned);
    let mut found = BTreeSet::new();
    for mark in names.filter(|name| name != "shared").chain(words) {
        assert!(
            called.contains(&mark),
            "invariant 12: {mark} was written, and its agent does not know"
        );
        assert!(
            marks.contains_key(&mark),
            "invariant 6: {mark} landed without a merge"
        );
        assert!(
            found.insert(mark.clone()),
            "invariant 12: {mark} was written twice"
        );
    }
    for (mark, _) in marks.iter().filter(|(_, is_certain)| **is_certain) {
        assert!(
            found.contains(mark),
            "invariant 6: {mark} was merged and is lost"
        );
    }
}

#[derive(Default)]
struct Books {
    agents: BTreeMap<AgentId, Account>,
    goals: BTreeMap<GoalId, GoalAccount>,
    calls: u64,
    /// Whether a message or a resume waits to start a run.
    is_called_for: bool,
    must_compact: bool,
    /// Whether the lead's run has taken in what waited for it.
    has_opened: bool,
    /// Messages in the lead's inbox, and whether it has made a model call since the oldest came.
    unread: Option<bool>,
    /// Whether the user has cancelled work, and the lead has yet to be told.
    is_cancel_untold: bool,
    /// The position of the session's first reply.
    first_reply: Option<u64>,
}

#[derive(Default)]
struct Account {
    parent: Option<AgentId>,
    depth: usize,
    is_read_only: bool,
    origin: Option<Origin>,
    is_live: bool,
    steps: u32,
    /// Its run's latest reply, whether that was cut off, and its calls that have no result.
    reply: Option<(Arc<Reply>, bool)>,
    open: BTreeSet<usize>,
    marks: Marks,
    conflicted: bool,
    fingerprint: String,
    merge: Option<Merge>,
    /// The position of the entry before its latest model call could begin.
    asked_after: u64,
    /// What its check saw, if that passed, and how often an accept has run it again.
    checked: Option<String>,
    rechecks: usize,
    has_failed: bool,
}

#[derive(Default)]
struct GoalAccount {
    revision: u32,
    agent: Option<AgentId>,
    send_backs: u32,
    /// Whether a result is in the inbox, and if so whether it may start a run.
    waiting: Option<bool>,
    is_shown: bool,
}

impl Books {
    fn agent(&mut self, id: &AgentId) -> &mut Account {
        self.agents.entry(id.clone()).or_default()
    }

    fn enter(
        &mut self,
        Entry {
            seq,
            agent: id,
            event,
            ..
        }: &Entry,
        facts: &Facts,
    ) {
        self.check_history(*seq, id, event);
        match event {
            Event::UserSaid { .. } => {
                (self.calls, self.is_called_for, self.unread) =
                    (0, true, self.unread.or(Some(false)))
            }
            Event::Resumed => self.calls = 0,
            Event::Posted { wakes: true, .. } => self.is_called_for = true,
            Event::CallsReopened { calls } => {
                self.agent(id).open.extend(calls);
                self.has_opened |= id.is_lead();
            }
            Event::CheckEnded { outcome, .. } | Event::RecheckEnded { outcome } => {
                let account = self.agent(id);
                account.checked = outcome.passed.then(|| outcome.output.clone());
                account.rechecks += usize::from(matches!(event, Event::RecheckEnded { .. }));
            }
            Event::RecheckStarted { changes } => {
                self.agent(id).fingerprint.clone_from(&changes.fingerprint)
            }
            Event::CallStarted { .. } => self.agent(id).checked = None,
            Event::CompactionAsked => self.must_compact = true,
            Event::RunQueued(assignment) => self.queue(id, assignment),
            Event::RunStarted { .. } if id.is_lead() => {
                let wakes = self.goals.values().any(|goal| goal.waiting == Some(true));
                assert!(
                    self.is_called_for || self.must_compact || wakes,
                    "invariant 1: a run started with nothing to start it"
                );
                self.has_opened = false;
                let lead = self.agent(id);
                assert!(
                    !std::mem::replace(&mut lead.is_live, true),
                    "invariant 2: two runs at once"
                );
                lead.steps = 0;
                lead.reply = None;
            }
            Event::Delivered { .. } => self.deliver(id),
            Event::ResultShown { goal_id, .. } => {
                assert_eq!(
                    self.agent(id).steps,
                    0,
                    "invariant 2: a result interrupted a run"
                );
                let goal = self.goals.get_mut(goal_id).unwrap();
                assert!(
                    goal.waiting.take().is_some(),
                    "invariant 1: a result was shown twice, or from an old run"
                );
                goal.is_shown = true;
            }
            Event::Replied {
                reply, truncated, ..
            } => self.reply(id, reply, *truncated),
            Event::Compacted { .. } if id.is_lead() => self.must_compact = false,
            Event::CallEnded {
                call,
                content,
                failed,
                ..
            } => self.answer(id, *call, &content.text, *failed, facts),
            Event::GoalSet {
                goal_id, revision, ..
            } => drop(self.goals.insert(
                goal_id.clone(),
                GoalAccount {
                    revision: *revision,
                    ..Default::default()
                },
            )),
            Event::GoalClosed { goal_id, .. } => self.close(goal_id),
            Event::MergePlanned(merge) => self.plan(id, merge),
            Event::MergeEnded { conflicts } => self.merge(id, conflicts.is_empty()),
            Event::Stopping(stop)
                if id.is_lead()
                    && matches!(stop.status, Status::Cancelled | Status::OutOfBudget) =>
            {
                self.is_called_for = false;
                self.goals
                    .values_mut()
                    .for_each(|goal| goal.waiting = goal.waiting.map(|_| false));
            }
            Event::RunEnded {
                status, changes, ..
            } => {
                let account = self.agent(id);
                account.fingerprint.clone_from(&changes.fingerprint);
                for (file, _) in account.marks.iter().filter(|(mark, is_certain)| {
                    !id.is_lead() && **is_certain && mark.starts_with("file")
                }) {
                    assert!(
                        changes.files.iter().any(|change| change.path == *file),
                        "invariant 4: {file} is not in the diff"
                    );
                }
                self.end(id, *status);
            }
            Event::Rested { .. } => {
                assert!(
                    self.agents.values().all(|account| !account.is_live),
                    "invariant 1: a run never ended"
                );
                assert!(
                    self.goals.values().all(|goal| goal.waiting != Some(true)),
                    "invariant 1: a result never reached the lead"
                );
                assert!(
                    !self.is_called_for,
                    "invariant 2: a message was never answered"
                );
            }
            _ => {}
        }
    }

    /// Invariants 13 and 14: the history stays true, and the work outlasts its provider.
    fn check_history(&mut self, seq: u64, id: &AgentId, event: &Event) {
        match event {
            Event::Compacted {
                dropped: 1..,
                preface,
                ..
            } => {
                let has_summary = preface.iter().any(|text| text.contains("\n\nsummary"));
                assert!(
                    has_summary,
                    "invariant 13: messages were dropped with no summary"
                );
            }
            Event::Stopping(stop) if id.is_lead() && stop.status == Status::Cancelled => {
                self.is_cancel_untold |= self.unread.is_some();
            }
            Event::Posted { text, .. } if text.contains("cancelled") => {
                self.is_cancel_untold = false
            }
            Event::Replied { .. } => {
                self.first_reply.get_or_insert(seq);
                assert!(
                    !(id.is_lead() && self.is_cancel_untold),
                    "invariant 13: a cancelled request came back"
                );
            }
            Event::RunEnded { status, error, .. } => {
                let was_proven = self
                    .first_reply
                    .is_some_and(|first| first <= self.agents[id].asked_after);
                let gave_up = *status == Status::Failed && error.as_deref() == Some(DOWN);
                assert!(
                    !(was_proven && gave_up),
                    "invariant 14: a short outage failed a run"
                );
                self.agent(id).has_failed = *status == Status::Failed;
            }
            Event::CommandEnded { text, .. } if text == "Trying again." => {
                let mut agents = self.goals.values().filter_map(|goal| goal.agent.as_ref());
                assert!(
                    agents.all(|id| !self.agents[id].has_failed),
                    "invariant 14: a resume left failed work"
                );
            }
            Event::RunQueued(_) => self.agent(id).has_failed = false,
            _ => {}
        }
        if matches!(event, Event::RunStarted { .. } | Event::Replied { .. }) {
            self.agent(id).asked_after = seq;
        }
    }

    fn queue(
        &mut self,
        id: &AgentId,
        Assignment {
            parent,
            origin,
            text,
            ..
        }: &Assignment,
    ) {
        let depth = self.agent(parent).depth + 1;
        assert!(depth <= budget().depth, "invariant 11: too deep");
        let account = self.agent(id);
        assert!(
            !std::mem::replace(&mut account.is_live, true),
            "invariant 2: two runs at once"
        );
        account.checked = None;
        account.rechecks = 0;
        account.is_read_only |= text.contains(READ_ONLY);
        account.parent = Some(parent.clone());
        account.depth = depth;
        account.origin = Some(origin.clone());
        account.steps = 0;
        account.reply = None;
        if let Origin::Background { binding, .. } = origin {
            let goal = self.goals.get_mut(&binding.goal_id).unwrap();
            goal.agent = Some(id.clone());
            goal.waiting = None;
            goal.is_shown = false;
        }
    }

    fn deliver(&mut self, id: &AgentId) {
        let account = self.agent(id);
        if std::mem::take(&mut account.conflicted) {
            // Only the shared file can conflict, and the stage now forgets it, if it still does.
            account
                .marks
                .iter_mut()
                .filter(|(mark, _)| mark.starts_with("word"))
                .for_each(|(_, is_certain)| *is_certain = false);
        }
        if id.is_lead() {
            let is_opening = !std::mem::replace(&mut self.has_opened, true);
            let left_behind = is_opening && self.goals.values().any(|goal| goal.waiting.is_some());
            assert!(!left_behind, "invariant 2: a run left a result waiting");
            self.is_called_for = false;
            self.unread = None;
        }
    }

    fn reply(&mut self, id: &AgentId, reply: &Arc<Reply>, truncated: bool) {
        self.calls += 1;
        // Calls that were under way when the user spoke are counted after it.
        assert!(
            self.calls <= budget().calls + 5,
            "invariant 11: too many calls"
        );
        if id.is_lead() {
            assert_ne!(
                self.unread,
                Some(true),
                "invariant 2: the lead called its model without reading a message"
            );
            self.unread = self.unread.map(|_| true);
        }
        let account = self.agent(id);
        account.steps += 1;
        assert!(
            account.steps <= budget().steps,
            "invariant 11: too many steps"
        );
        assert!(account.open.is_empty(), "invariant 3: a call has no result");
        (account.reply, account.open) = (
            Some((reply.clone(), truncated)),
            (0..reply.calls.len()).collect(),
        );
    }

    fn answer(&mut self, id: &AgentId, index: usize, text: &str, failed: bool, facts: &Facts) {
        let account = self.agent(id);
        assert!(
            account.open.remove(&index),
            "invariant 3: a call has two results"
        );
        let call = &account.reply.as_ref().unwrap().0.calls[index];
        let arguments: Value = serde_json::from_str(&call.arguments).unwrap();
        let is_unknown = text.contains("interrupted") || text.contains("unknown");
        let mark = match call.name.as_str() {
            "write" => arguments["path"].as_str(),
            "edit" => arguments["new"]
                .as_str()
                .and_then(|new| new.split(' ').nth(1)),
            "effect" | "shell" => {
                let name = arguments["name"].as_str().or(arguments["command"].as_str());
                let happened = facts.effects.contains_key(name.unwrap());
                return assert!(
                    is_unknown || happened != failed,
                    "invariant 3: the result {text:?} is not true"
                );
            }
            "review" if arguments["verdict"] == "send_back" && !failed => {
                let goal = self
                    .goals
                    .values_mut()
                    .find(|goal| {
                        goal.agent
                            .as_ref()
                            .is_some_and(|agent| text.contains(agent.as_str()))
                    })
                    .unwrap();
                goal.send_backs += 1;
                return assert!(
                    goal.send_backs <= budget().send_backs,
                    "invariant 11: too many send-backs"
                );
            }
            _ => None,
        };
        if let Some(mark) = mark.filter(|_| !failed || is_unknown) {
            assert!(
                !account.is_read_only,
                "invariant 9: a read-only agent wrote {mark}"
            );
            account.marks.insert(mark.to_owned(), !failed);
        }
    }

    fn plan(&mut self, id: &AgentId, merge: &Merge) {
        let landed = self.agent(&AgentId::lead()).marks.clone();
        let account = self.agents.get_mut(id).unwrap();
        if let Some(seen) = account
            .checked
            .as_ref()
            .filter(|_| account.rechecks < 3 && !merge.changes.is_empty())
        {
            let unseen = landed
                .iter()
                .find(|(mark, is_certain)| **is_certain && !seen.contains(*mark));
            assert!(
                unseen.is_none(),
                "invariant 5: work merged whose check never saw {unseen:?}"
            );
        }
        account.merge = Some(merge.clone());
        let Some(Origin::Background {
            binding: Binding {
                goal_id,
                goal_revision,
            },
            ..
        }) = &account.origin
        else {
            return;
        };
        let goal = &self.goals[goal_id];
        let is_current =
            goal.revision == *goal_revision && goal.agent.as_ref() == Some(id) && !account.is_live;
        let was_shown = account.fingerprint == merge.changes.fingerprint
            && (goal.is_shown || matches!(merge.asker, Asker::Command(_)));
        assert!(
            is_current && was_shown,
            "invariant 5: work merged that is stale or was not shown"
        );
    }

    fn merge(&mut self, id: &AgentId, has_landed: bool) {
        let account = self.agent(id);
        account.conflicted = !has_landed;
        if account.merge.take().is_some() && has_landed {
            let marks = std::mem::take(&mut account.marks);
            let parent = account.parent.clone().unwrap();
            self.agent(&parent).marks.extend(marks);
        }
    }

    fn close(&mut self, goal: &GoalId) {
        self.goals.remove(goal);
        let was_for_it = |account: &Account| matches!(&account.origin, Some(Origin::Background { binding, .. }) if binding.goal_id == *goal);
        let finished = self
            .agents
            .iter()
            .filter(|(_, account)| !account.is_live && was_for_it(account));
        finished
            .map(|(id, _)| id.clone())
            .collect::<Vec<_>>()
            .iter()
            .for_each(|id| self.discard(id));
    }

    /// A stage goes, and those below it.
    fn discard(&mut self, id: &AgentId) {
        self.agent(id).marks.clear();
        let children = self
            .agents
            .iter()
            .filter(|(_, account)| account.parent.as_ref() == Some(id));
        children
            .map(|(id, _)| id.clone())
            .collect::<Vec<_>>()
            .iter()
            .for_each(|id| self.discard(id));
    }

    fn end(&mut self, id: &AgentId, status: Status) {
        let account = self.agent(id);
        assert!(
            std::mem::take(&mut account.is_live),
            "invariant 1: a run ended twice"
        );
        assert!(
            account.open.is_empty(),
            "invariant 3: a run ended with a call open"
        );
        let has_answered = account
            .reply
            .as_ref()
            .map_or(id.is_lead(), |(reply, truncated)| {
                !truncated && reply.calls.is_empty() && !reply.text.is_empty()
            });
        assert!(
            status != Status::Completed || has_answered,
            "invariant 4: a run that did not finish is called completed"
        );
        match (account.origin.clone(), account.parent.clone()) {
            (Some(Origin::Blocking { call }), Some(parent)) => {
                assert!(
                    self.agent(&parent).open.remove(&call),
                    "invariant 3: a call has two results"
                );
                if status == Status::Completed {
                    self.discard(id);
                }
            }
            (Some(Origin::Background { binding, .. }), _) => {
                match self.goals.get_mut(&binding.goal_id) {
                    Some(goal) if goal.agent.as_ref() == Some(id) => {
                        goal.waiting =
                            Some(!matches!(status, Status::Cancelled | Status::OutOfBudget))
                    }
                    Some(_) => {}
                    None => self.discard(id),
                }
            }
            _ => {}
        }
    }
}
