//! What all the steps of a run share.

use std::sync::Arc;

use depute_core::{event::Event, id::AgentId, message::Message};
use depute_models::Encoded;
use depute_text::Text;
use depute_workspace::View;
use tokio::sync::OwnedMutexGuard;

use crate::{
    engine::tree::{Lost, Tree},
    services::stages,
};

/// One run under way. All that it knows is in the journal; what it holds here only saves work.
pub struct Worker<'a> {
    pub tree: &'a Arc<Tree>,
    pub id: &'a AgentId,
    pub view: Option<View>,
    pub conversation: Conversation,
    pub cache_claim: Option<Claim>,
}

/// Why a step did not simply lead to the next.
pub enum Halt {
    /// The run has ended.
    Ended,
    /// Something came between, such as a stop. The journal says what to do instead.
    Again,
    /// The run cannot go on, for this reason.
    Failed(Text),
    Lost,
}

impl From<Lost> for Halt {
    fn from(_: Lost) -> Self {
        Self::Lost
    }
}

impl From<Text> for Halt {
    fn from(reason: Text) -> Self {
        Self::Failed(reason)
    }
}

pub type Stepped<T = ()> = Result<T, Halt>;

/// An agent's history as it goes to the model. Each message is copied and encoded once.
#[derive(Default)]
pub struct Conversation {
    /// The agent's edition and the model's account that the encoding is for.
    pub edition: (u32, u64),
    pub messages: Vec<Message>,
    pub encoded: Encoded,
    /// Compactions since the model last answered.
    pub compactions: u32,
    /// Refusals since then.
    pub refusals: u32,
}

/// The right to work out one task's answer. Identical tasks wait for it.
pub struct Claim {
    pub key: String,
    pub _turn: OwnedMutexGuard<()>,
}

impl Worker<'_> {
    pub fn record(&self, event: Event) {
        self.tree.record([(self.id.clone(), event)]);
    }

    /// The files as this agent sees them.
    pub fn view(&self) -> Result<&View, Text> {
        self.view.as_ref().ok_or_else(|| {
            self.tree
                .opened
                .as_ref()
                .err()
                .cloned()
                .unwrap_or_else(|| "Its stage is gone.".into())
        })
    }

    /// Runs `work`, unless the run is told to stop first. Saves and merges never go in here: they must not be dropped.
    pub async fn unless_stopped<T>(&self, work: impl Future<Output = T>) -> Stepped<T> {
        unless_stopped(self.tree, self.id, work).await
    }
}

pub async fn unless_stopped<T>(
    tree: &Tree,
    id: &AgentId,
    work: impl Future<Output = T>,
) -> Stepped<T> {
    tokio::select! {
        biased;
        () = tree.stopped(id) => Err(Halt::Again),
        value = work => Ok(value),
    }
}

/// The id under which all that the lead changes in its present run is recorded.
pub fn change_id(tree: &Tree) -> Option<String> {
    tree.read(|state| {
        state
            .live_run(&AgentId::lead())
            .map(|run| stages::id(&tree.row.id, &run.run_id))
    })
}
