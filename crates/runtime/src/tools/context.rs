//! What a tool knows of the agent that calls it.

use std::{io::Read, path::PathBuf, sync::Arc, time::Duration};

use depute_core::{id::AgentId, state::State};
use depute_store::Store;
use depute_workspace::{Output, View};
use futures_util::future::BoxFuture;

use super::ToolResult;
use crate::context::project::Project;
use crate::support::threads::blocking;

/// Who is calling a tool, and the files as they see them.
#[derive(Clone)]
#[non_exhaustive]
pub struct ToolContext {
    /// The user's name.
    pub user: String,
    /// The session's name.
    pub session: String,
    /// The agent.
    pub agent: AgentId,
    pub(crate) host: Arc<dyn Host>,
    pub(crate) may_write: bool,
}

/// What the engine does for a tool, on behalf of one agent.
pub(crate) trait Host: Send + Sync {
    /// Tells the user from an earlier or later one of the same name.
    #[cfg(feature = "mcp")]
    fn account(&self) -> String;

    fn store(&self) -> &Store;

    /// The files as the agent sees them.
    fn files(&self) -> ToolResult<View>;

    /// The files as another agent of the session sees them, unless it has no stage now.
    fn files_of(&self, agent: &AgentId) -> Option<View>;

    fn project(&self) -> Arc<Project>;

    /// The folders outside the workspace that the user lets agents read.
    fn readable_folders(&self) -> &[PathBuf];

    fn visit_state(&self, visit: &mut dyn FnMut(&State));

    /// Brings back the agents and outputs that the state has shed.
    fn recall_shed_work(&self) -> BoxFuture<'_, ()>;

    /// Runs a command on the agent's files.
    fn run<'a>(
        &'a self,
        command: &'a str,
        timeout: Duration,
        is_sandboxed: bool,
    ) -> BoxFuture<'a, ToolResult<Output>>;
}

impl ToolContext {
    /// Reads a file of the workspace as this agent sees it, with its unmerged changes.
    pub async fn read_file(&self, path: &str) -> ToolResult<Vec<u8>> {
        let files = self.host.files()?;
        let path = path.to_owned();
        blocking(move || {
            let (mut file, _) = files.open(&path).map_err(|error| error.to_string())?;
            let mut bytes = Vec::new();
            file.read_to_end(&mut bytes)
                .map_err(|error| format!("Cannot read {path}: {error}."))?;
            Ok(bytes)
        })
        .await
    }

    /// Creates or replaces a file as this agent. A sub-agent's goes into its stage, and a lead's can be undone.
    pub async fn write_file(
        &self,
        path: &str,
        content: impl AsRef<[u8]> + Send + 'static,
    ) -> ToolResult<()> {
        if !self.may_write {
            return Err("This tool is declared read-only, so it cannot write files.".into());
        }
        let files = self.host.files()?;
        let path = path.to_owned();
        on_disk(move || files.put(&path, content.as_ref()))
            .await
            .map(drop)
    }

    /// Looks for something that the state may have shed.
    pub(crate) async fn find_in_state<T>(&self, find: impl Fn(&State) -> Option<T>) -> Option<T> {
        if let Some(found) = self.read_state(&find) {
            return Some(found);
        }
        self.host.recall_shed_work().await;
        self.read_state(find)
    }

    pub(crate) fn read_state<T>(&self, read: impl FnOnce(&State) -> T) -> T {
        let mut read = Some(read);
        let mut value = None;
        self.host
            .visit_state(&mut |state| value = read.take().map(|read| read(state)));
        value.expect("the host visits the state once")
    }
}

impl std::fmt::Debug for ToolContext {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self {
            user,
            session,
            agent,
            ..
        } = self;
        f.debug_struct("ToolContext")
            .field("user", user)
            .field("session", session)
            .field("agent", agent)
            .finish()
    }
}

/// Runs file work off the async threads, and puts its error in words for the model.
pub(super) async fn on_disk<T: Send + 'static>(
    work: impl FnOnce() -> depute_workspace::Result<T> + Send + 'static,
) -> ToolResult<T> {
    blocking(work).await.map_err(|error| error.to_string())
}
