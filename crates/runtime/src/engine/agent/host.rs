//! What the engine does for an agent's tools.

use std::{path::PathBuf, sync::Arc, time::Duration};

use depute_core::{id::AgentId, state::State};
use depute_store::Store;
use depute_workspace::{Output, View};
use futures_util::{FutureExt, future::BoxFuture};

use super::worker::Worker;
use crate::{
    context::project::Project,
    engine::tree::{Tree, shell},
    tools::{Host, Tool, ToolContext, ToolResult},
};

struct AgentHost {
    tree: Arc<Tree>,
    files: ToolResult<View>,
}

impl Worker<'_> {
    pub(super) fn context_for(&self, tool: &dyn Tool) -> ToolContext {
        ToolContext {
            user: self.tree.row.user.clone(),
            session: self.tree.row.name.clone(),
            agent: self.id.clone(),
            host: Arc::new(AgentHost {
                tree: self.tree.clone(),
                files: self.view().cloned().map_err(|error| error.to_string()),
            }),
            may_write: !tool.properties().is_read_only(),
        }
    }
}

impl Host for AgentHost {
    #[cfg(feature = "mcp")]
    fn account(&self) -> String {
        self.tree.tenant.account()
    }

    fn store(&self) -> &Store {
        &self.tree.journals.store
    }

    fn files(&self) -> ToolResult<View> {
        self.files.clone()
    }

    fn files_of(&self, agent: &AgentId) -> Option<View> {
        self.tree.view(agent)
    }

    fn project(&self) -> Arc<Project> {
        self.tree.project()
    }

    fn readable_folders(&self) -> &[PathBuf] {
        &self.tree.sources.environment.readable
    }

    fn visit_state(&self, visit: &mut dyn FnMut(&State)) {
        self.tree.read(visit);
    }

    fn recall_shed_work(&self) -> BoxFuture<'_, ()> {
        self.tree.recall_shed_work().boxed()
    }

    fn run<'a>(
        &'a self,
        command: &'a str,
        timeout: Duration,
        is_sandboxed: bool,
    ) -> BoxFuture<'a, ToolResult<Output>> {
        async move {
            let ran = shell::run(&self.tree, &self.files()?, command, timeout, is_sandboxed).await;
            ran.map_err(|error| error.to_string())
        }
        .boxed()
    }
}
