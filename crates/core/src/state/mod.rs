//! A session's state, which is a fold of its journal.

mod changes;
mod command_lines;
mod fold;
mod format_1;
mod lines;
mod runs;
mod shed;
mod stored;
mod work;

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, VecDeque},
    sync::Arc,
};

use depute_text::{Text, text};
use serde::{Deserialize, Serialize};

use self::lines::Lines;
pub use self::stored::StoredRun;
use crate::{
    agent::Agent,
    budget::Spent,
    calls::DueCommandLines,
    change::Change,
    event::{Ending, Origin},
    goal::{Goal, Work},
    id::{self, AgentId, RunId},
    message::{Prefix, Usage},
    run::{Run, Status},
};

/// All that is known of a lead and its sub-agents.
///
/// Its serialised form is a checkpoint, which only the same [source](crate::SOURCE_HASH) may read.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct State {
    /// Whose session it is.
    pub user: Arc<str>,
    /// Its name.
    pub name: Arc<str>,
    /// The position of the last entry folded in.
    pub position: u64,
    /// The runs that it has not [shed](State::shed), in the order asked for.
    #[serde(with = "stored::runs")]
    pub runs: Vec<Run>,
    /// The open goals, oldest first.
    pub goals: Vec<Goal>,
    /// What the tree has used since the user last spoke.
    pub spent: Spent,
    /// What it has used in all.
    pub usage: Usage,
    /// The start of the user's first message.
    pub opening: Option<String>,
    /// How the work so far has ended.
    pub ending: Ending,
    /// What it has done to the workspace. The last is the one that was made, undone or redone most recently.
    #[serde(with = "stored::changes")]
    pub changes: Vec<Change>,
    /// The ids of the changes that the lead's present run is making, oldest first.
    pub open_changes: Vec<String>,
    /// The fingerprint of the project's instructions and roles, as the lead knows them.
    pub context: Option<String>,
    /// Stages that were merged or dropped since the last rest, with their agents, oldest first.
    pub spent_stages: Vec<(AgentId, RunId)>,
    /// Stands for each model, with its address and key, that has answered in this session.
    pub endpoints: Vec<u16>,
    /// Whether the lead has seen any request through to its end.
    has_answered_user: bool,
    command_lines: VecDeque<DueCommandLines>,
    pub(crate) compaction_asked: bool,
    pub(crate) agents: BTreeMap<AgentId, Agent>,
    pub(crate) lead: AgentId,
    /// They are empty at rest, which is when a checkpoint is taken.
    #[serde(skip)]
    pub(crate) lines: Lines,
    /// The agents whose runs have yet to end.
    pub(crate) live: BTreeSet<AgentId>,
    pub(crate) goals_ever: usize,
    pub(crate) agents_ever: usize,
    /// How many runs it has had, with those that it has shed.
    pub runs_ever: usize,
    /// The position at which it last shed its finished work, or 0 if it is whole.
    pub shed_at: u64,
    /// What fills the gap in a text that is cut to size.
    pub(crate) cut_mark: Arc<str>,
    prefixes: HashMap<Arc<str>, (Arc<Prefix>, usize)>,
    salt: u64,
}

impl State {
    /// The state of an empty journal. `salt` varies the ids that it mints.
    pub fn new(user: &str, name: &str, salt: u64) -> Self {
        Self {
            user: user.into(),
            name: name.into(),
            position: 0,
            runs: Vec::new(),
            goals: Vec::new(),
            spent: Spent::default(),
            usage: Usage::default(),
            opening: None,
            ending: Ending::Done,
            changes: Vec::new(),
            open_changes: Vec::new(),
            context: None,
            spent_stages: Vec::new(),
            endpoints: Vec::new(),
            has_answered_user: false,
            command_lines: VecDeque::new(),
            compaction_asked: false,
            agents: BTreeMap::from([(AgentId::lead(), Agent::new(None, 0, "".into()))]),
            lead: AgentId::lead(),
            lines: Lines::default(),
            live: BTreeSet::new(),
            goals_ever: 0,
            agents_ever: 1,
            runs_ever: 0,
            shed_at: 0,
            cut_mark: format_1::CUT_MARK.into(),
            prefixes: HashMap::new(),
            salt,
        }
    }

    /// An agent that the journal has named.
    ///
    /// # Panics
    /// If there is none such. Ids from a model or a person go through [`State::find_agent`].
    pub fn agent(&self, id: &AgentId) -> &Agent {
        &self.agents[id]
    }

    /// An agent, if there is one with that id.
    pub fn find_agent(&self, id: &AgentId) -> Option<&Agent> {
        self.agents.get(id)
    }

    /// The agent that the user talks to.
    pub fn lead(&self) -> &Agent {
        self.agent(&self.lead)
    }

    /// Every agent that it has not shed.
    pub fn agents(&self) -> impl Iterator<Item = (&AgentId, &Agent)> {
        self.agents.iter()
    }

    /// An agent, then its parent, and so on up to the lead.
    pub fn lineage<'a>(&'a self, id: &AgentId) -> impl Iterator<Item = &'a Agent> + use<'a> {
        std::iter::successors(Some(self.agent(id)), |agent| {
            agent.parent.as_ref().map(|parent| self.agent(parent))
        })
    }

    /// An agent's latest run.
    pub fn latest_run(&self, id: &AgentId) -> Option<&Run> {
        self.agent(id).run.map(|index| &self.runs[index])
    }

    /// An agent's run, if it has one that has yet to end.
    pub fn live_run(&self, id: &AgentId) -> Option<&Run> {
        self.latest_run(id).filter(|run| run.status.is_live())
    }

    /// Whether a sub-agent has been given a new task after its last one was cancelled or set aside.
    pub fn replaces_cancelled_task(&self, id: &AgentId) -> bool {
        let Some(run) = self.live_run(id) else {
            return false;
        };
        let is_new_task = !matches!(
            run.origin,
            None | Some(Origin::Background {
                send_back: true,
                ..
            })
        );
        let previous = run.previous_run_id.as_ref().filter(|_| is_new_task);
        let previous = previous.and_then(|id| self.runs.iter().rfind(|run| run.run_id == *id));
        previous.is_some_and(|run| matches!(run.status, Status::Cancelled | Status::Superseded))
    }

    /// The runs that have yet to end.
    pub fn live_runs(&self) -> impl Iterator<Item = &Run> {
        self.live.iter().filter_map(|agent| self.latest_run(agent))
    }

    /// The run that holds the work on a goal.
    pub fn run_of(&self, work: &Work) -> &Run {
        self.latest_run(&work.agent)
            .expect("a sub-agent begins with a run")
    }

    /// An open goal, by name or id, or else a sentence that lists them.
    pub fn goal(&self, name_or_id: &str) -> Result<&Goal, Text> {
        let wanted = name_or_id.trim();
        self.goals
            .iter()
            .find(|goal| goal.fields.name == wanted || goal.id.as_str() == wanted)
            .ok_or_else(|| {
                let names: Vec<_> = self
                    .goals
                    .iter()
                    .map(|goal| goal.fields.name.as_str())
                    .collect();
                match names.is_empty() {
                    true => text!("goal-unknown-none-open", goal = wanted),
                    false => text!("goal-unknown", goal = wanted, open = names.join(", ")),
                }
            })
    }

    /// The open goals, as Markdown.
    pub fn goal_document(&self) -> String {
        self.goals
            .iter()
            .map(|goal| goal.section(&self.user))
            .collect::<Vec<_>>()
            .join("\n")
    }

    /// Whether an agent may call a tool: it was offered, and no agent above it lacks it.
    pub fn may_use(&self, id: &AgentId, tool: &str) -> bool {
        let offers = |prefix: &Prefix| prefix.tools.iter().any(|spec| spec.name == tool);
        self.agent(id)
            .setup
            .as_ref()
            .is_some_and(|setup| offers(&setup.prefix))
            && self
                .lineage(id)
                .filter_map(|agent| agent.ceiling.as_deref())
                .all(offers)
    }

    /// Whether the journal holds the prefix with this id.
    pub fn has_prefix(&self, id: &str) -> bool {
        self.prefixes.contains_key(id)
    }

    pub(crate) fn mint<Id: From<String>>(&self, kind: &str, count: usize) -> Id {
        id::mint(kind, self.salt, count)
    }
}
