//! One agent's conversation: its history, its inbox and whose turn it is.

use std::{
    borrow::Cow,
    collections::{BTreeSet, HashMap},
    mem,
    sync::Arc,
};

use serde::{Deserialize, Serialize};

use crate::{
    calls::{CallResult, CallState, OpenCalls},
    event::{Changes, Conflict, Merge, SeenFile, Withdrawal},
    history,
    id::{AgentId, RunId},
    message::{Content, Message, Prefix},
    repetition::Repetition,
    text::{self, BYTES_PER_TOKEN},
};

/// The lead or a sub-agent.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Agent {
    /// Who started it.
    pub parent: Option<AgentId>,
    /// 0 for the lead.
    pub depth: usize,
    /// Its role's name. The lead has none until its first run.
    pub role: Arc<str>,
    /// What its requests start with, once it has made one.
    pub setup: Option<Setup>,
    /// Its parent's prefix when it was last given work. It may use no tool beyond those.
    pub ceiling: Option<Arc<Prefix>>,
    /// What its next request holds.
    pub history: Vec<Message>,
    /// Rises whenever its requests stop extending the earlier ones.
    pub edition: u32,
    /// What it reads before its next model call.
    pub inbox: Vec<InboxItem>,
    /// Whose move it is in its run.
    pub turn: Turn,
    /// What it is working to, which compaction keeps word for word. The first is its task or brief.
    pub instructions: Vec<Arc<str>>,
    /// When it was first given work, in milliseconds since 1970. It may have glimpsed any file since, as by a command.
    pub began_at: Option<u64>,
    /// The hash of each file as it last saw it.
    pub seen: HashMap<String, u64>,
    /// The whole of each output that was cut, by its handle.
    pub outputs: HashMap<String, Arc<str>>,
    /// Stand for the texts in its history and inbox that it is given only once.
    pub given_once: BTreeSet<String>,
    /// Where its unmerged changes are. The lead works on the real files.
    pub stage: Option<Stage>,
    /// A merge of its changes that is decided and not yet ended.
    pub merge: Option<Merge>,
    /// Why its last merge failed, until it has been told.
    pub conflicts: Vec<Conflict>,
    /// The paths whose conflicting changes leave its stage before it next reads its inbox.
    pub giving_up: Vec<String>,
    /// Its latest merge that left something out, which that merge's record keeps.
    pub kept_by: Option<String>,
    /// Whether changes of its own were discarded, until it has been told.
    pub lost_work: bool,
    /// How long its history was when a run first failed without a reply, if it has had no reply since.
    pub failed_at: Option<usize>,
    /// The calls of its latest reply, if a resume can carry on the sub-agents that failed some of them.
    pub(crate) failed_calls: Option<Box<OpenCalls>>,
    /// Whether its next run only carries on the one that failed.
    pub(crate) is_resumed: bool,
    pub(crate) repetition: Repetition,
    pub(crate) children: Vec<AgentId>,
    /// Newer versions that its open calls have read, and that its model has yet to be shown.
    reread: HashMap<String, u64>,
    pub(crate) run: Option<usize>,
    pub(crate) history_bytes: usize,
    /// The provider's count of the latest request and reply, and the history's size then.
    pub(crate) measured: Option<(u64, usize)>,
}

/// The start and the destination of an agent's requests.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Setup {
    /// The prefix's id.
    pub id: Arc<str>,
    /// The system message and tools.
    pub prefix: Arc<Prefix>,
    /// As `provider/model`.
    pub model: Arc<str>,
    /// Whether a compaction or a change of lead has made way for a new prefix.
    pub outdated: bool,
    pub(crate) bytes: usize,
}

/// A sub-agent's unmerged changes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stage {
    /// The run that opened it.
    pub run_id: RunId,
    /// When, in milliseconds since 1970.
    pub opened_at: u64,
}

/// Something in an inbox.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct InboxItem {
    /// The words.
    pub content: Content,
    /// Whom it is from.
    pub from: Sender,
    pub(crate) wakes: bool,
    pub(crate) seq: u64,
}

/// Whom an item is from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Sender {
    /// The user.
    User,
    /// The agent's parent, or a person in its place.
    Parent,
    /// The runtime.
    Runtime,
    /// The runtime, quoting a patch or a person. If that is long, it is cut and gets a handle.
    Quoting,
    /// The user, who then cancelled it.
    Cancelled,
}

/// Whose move it is in a run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Turn {
    /// A lead's run has begun, and its role is yet to be chosen.
    Routing,
    /// The run has yet to take in what waited for it.
    Opening,
    /// The model's.
    Model,
    /// The tools'.
    Calls(OpenCalls),
    /// The model replied without a call.
    Answered {
        /// Whether the reply had no words.
        empty: bool,
        /// Whether it stopped at the output limit.
        truncated: bool,
    },
    /// The check command has been started.
    Checking,
    /// The check has had its last word.
    Checked,
    /// A blocking run's merge has ended, with these changes or the agent's conflicts.
    Merged(Changes),
}

impl Agent {
    pub(crate) fn new(parent: Option<AgentId>, depth: usize, role: Arc<str>) -> Self {
        Self {
            parent,
            depth,
            role,
            setup: None,
            ceiling: None,
            history: Vec::new(),
            edition: 0,
            inbox: Vec::new(),
            turn: Turn::Opening,
            instructions: Vec::new(),
            began_at: None,
            seen: HashMap::new(),
            outputs: HashMap::new(),
            given_once: BTreeSet::new(),
            stage: None,
            merge: None,
            conflicts: Vec::new(),
            giving_up: Vec::new(),
            kept_by: None,
            lost_work: false,
            failed_at: None,
            failed_calls: None,
            is_resumed: false,
            repetition: Repetition::default(),
            children: Vec::new(),
            reread: HashMap::new(),
            run: None,
            history_bytes: 0,
            measured: None,
        }
    }

    /// The calls of its latest reply, while any is unanswered.
    pub fn open_calls(&self) -> Option<&OpenCalls> {
        match &self.turn {
            Turn::Calls(open) => Some(open),
            _ => None,
        }
    }

    /// Its task or brief, whether or not it has read it yet.
    pub fn brief(&self) -> Option<&str> {
        self.instructions
            .first()
            .or(self.inbox.first().map(|item| &item.content.text))
            .map(AsRef::as_ref)
    }

    /// Whether its latest reply came straight after the results of calls.
    pub(crate) fn replied_to_results(&self) -> bool {
        matches!(
            self.history[..],
            [.., Message::Result { .. }, Message::Assistant(_)]
        )
    }

    /// A cautious estimate of its next request's size.
    pub fn tokens(&self) -> u64 {
        let tokens = |bytes: usize| (bytes / BYTES_PER_TOKEN) as u64;
        let by_size =
            tokens(self.history_bytes + self.setup.as_ref().map_or(0, |setup| setup.bytes));
        let by_count = self.measured.map_or(0, |(count, then)| {
            count.saturating_add(tokens(self.history_bytes - then))
        });
        by_size.max(by_count)
    }

    pub(crate) fn append(&mut self, message: Message) {
        self.history_bytes += size(&message);
        self.history.push(message);
    }

    pub(crate) fn deliver(&mut self, allowance: usize, cut_mark: &str) {
        self.conflicts.clear();
        self.giving_up.clear();
        self.lost_work = false;
        let items = mem::take(&mut self.inbox);
        let from_user = items
            .iter()
            .filter(|item| matches!(item.from, Sender::User | Sender::Cancelled));
        let share = text::fair_share(from_user.map(|item| item.content.text.len()), allowance);
        if items.iter().any(|item| item.from == Sender::User) {
            self.instructions.clear();
        }
        self.is_resumed = false;
        self.repetition.needs_warning = false;
        for InboxItem {
            content, from, seq, ..
        } in items
        {
            let content = match from {
                Sender::User | Sender::Cancelled => self.fit(content, share, seq, cut_mark),
                Sender::Quoting => self.fit(content, allowance / 2, seq, cut_mark),
                Sender::Parent | Sender::Runtime => content,
            };
            if matches!(from, Sender::User | Sender::Parent) {
                self.instructions.push(content.text.clone());
                self.repetition = Repetition::default();
            }
            self.append(Message::User(content));
        }
        self.turn = Turn::Model;
    }

    /// Notes the version of a file that a call read or wrote. A write in the same reply as a read was composed without
    /// it, so a change that the read finds counts as seen only with the reply's last result.
    pub(crate) fn see(&mut self, call: usize, SeenFile { path, hash }: &SeenFile) {
        let is_read = self
            .open_calls()
            .is_some_and(|open| open.states[call] == CallState::Pending);
        self.reread.remove(path);
        let versions = if is_read && self.seen.contains_key(path) {
            &mut self.reread
        } else {
            &mut self.seen
        };
        versions.insert(path.clone(), *hash);
    }

    /// Notes one call's result. With the last of them, all enter the history in call order.
    pub(crate) fn answer(&mut self, call: usize, outcome: CallResult, cut_mark: &str) {
        let Turn::Calls(open) = &mut self.turn else {
            return;
        };
        if !matches!(
            mem::replace(&mut open.states[call], CallState::Ended(outcome)),
            CallState::Ended(_)
        ) {
            open.unanswered -= 1;
        }
        if open.unanswered > 0 {
            return;
        }
        self.seen.extend(self.reread.drain());
        self.failed_calls = open.resumable().next().map(|_| Box::new(open.clone()));
        let reply = open.reply.clone();
        let allowance = open.allowance;
        let ended = |state| {
            if let CallState::Ended(outcome) = state {
                Some(outcome)
            } else {
                None
            }
        };
        let outcomes: Vec<CallResult> = mem::take(&mut open.states)
            .into_iter()
            .filter_map(ended)
            .collect();
        let share = text::fair_share(
            outcomes.iter().map(|outcome| outcome.content.text.len()),
            allowance,
        );
        self.repetition.count(
            reply
                .calls
                .iter()
                .zip(outcomes.iter().map(|outcome| outcome.failed)),
        );
        for (
            call,
            CallResult {
                content,
                failed,
                seq,
                ..
            },
        ) in reply.calls.iter().zip(outcomes)
        {
            let content = self.fit(content, share, seq, cut_mark);
            self.append(Message::Result {
                call_id: call.id.clone(),
                content,
                failed,
            });
        }
        self.turn = Turn::Model;
    }

    pub(crate) fn compact(&mut self, dropped: usize, preface: &[Arc<str>]) {
        self.history.splice(
            ..dropped,
            preface
                .iter()
                .map(|text| Message::User(text.clone().into())),
        );
        self.failed_at = self
            .failed_at
            .map(|length| length.saturating_sub(dropped) + preface.len());
        self.failed_calls.take_if(|_| {
            !self
                .history
                .iter()
                .any(|message| matches!(message, Message::Assistant(_)))
        });
        self.given_once.clear();
        self.note_edit();
        self.start_anew();
    }

    /// Takes back the results of the latest reply, which its model has not read. Only `calls` are answered anew.
    pub(crate) fn reopen(&mut self, calls: &[usize]) {
        let Some(mut open) = self.failed_calls.take() else {
            return;
        };
        open.unanswered = calls.len();
        calls
            .iter()
            .for_each(|call| open.states[*call] = CallState::Delegated);
        let unread = self
            .history
            .split_off(history::first_unaccepted(&self.history) + 1);
        let news = unread.into_iter().filter_map(|message| match message {
            Message::User(content) => Some(InboxItem {
                content,
                from: Sender::Runtime,
                wakes: false,
                seq: 0,
            }),
            _ => None,
        });
        self.inbox.splice(..0, news);
        self.turn = Turn::Calls(*open);
        self.failed_at = None;
        self.repetition = Repetition::default();
        self.note_edit();
        self.edition += 1;
    }

    pub(crate) fn withdraw(&mut self, parts: &[Withdrawal]) {
        history::withdraw(&mut self.history, parts);
        self.failed_calls = None;
        self.note_edit();
        self.edition += 1;
    }

    fn note_edit(&mut self) {
        self.history_bytes = self.history.iter().map(size).sum();
        self.measured = None;
    }

    pub(crate) fn start_anew(&mut self) {
        self.edition += 1;
        self.measured = None;
        if let Some(setup) = &mut self.setup {
            setup.outdated = true;
        }
    }

    /// Cuts a long text to `bytes`, and keeps the whole under a handle.
    fn fit(&mut self, content: Content, bytes: usize, seq: u64, cut_mark: &str) -> Content {
        if content.text.len() <= bytes {
            return content;
        }
        let handle = format!("output:{seq}");
        let Cow::Owned(short) = text::shorten_with(&content.text, bytes, cut_mark, &handle) else {
            return content;
        };
        self.outputs.insert(handle, content.text);
        Content {
            text: short.into(),
            images: content.images,
        }
    }
}

/// What a message adds to a request, in bytes of text or their like.
pub(crate) fn size(message: &Message) -> usize {
    const FRAMING: usize = 40;
    const IMAGE: usize = 1_600 * BYTES_PER_TOKEN;
    FRAMING
        + match message {
            Message::User(content) | Message::Result { content, .. } => {
                content.text.len() + IMAGE * content.images.len()
            }
            Message::Assistant(reply) => {
                reply.text.len()
                    + reply
                        .calls
                        .iter()
                        .map(|call| call.arguments.len() + 2 * FRAMING)
                        .sum::<usize>()
            }
        }
}
