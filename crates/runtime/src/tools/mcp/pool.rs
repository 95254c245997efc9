//! The connections to one configured server: the operator's, and one for each user who is using it.

use std::{
    collections::HashMap,
    sync::{Arc, OnceLock},
    time::Duration,
};

use depute_text::Text;
use futures_util::future::{BoxFuture, join_all};
use parking_lot::Mutex;
use rmcp::model::{CallToolRequestParams, CallToolResult};
use tokio::{task::JoinSet, time::sleep};

use super::{
    catalog::Entry,
    folders,
    names::Names,
    server::{Listing, Server},
    tool::{Connections, McpTool},
};
use crate::{
    Config, LOCAL_USER, Tool,
    tools::{ServerTools, ToolResult, server_tools::Offer},
};

/// The least time between two listings. It grows while they fail.
const SHORTEST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(300);
/// How often a user's connection is checked for being idle, or for its user being removed.
const CHECK_EVERY: Duration = Duration::from_secs(1);
/// The account under which a server is started only to list its tools. No user's account looks like it.
const LISTER: &str = "listing";

/// What all the pools of a runtime share.
pub struct Context {
    pub config: Config,
    /// Variables that no server is given.
    pub model_keys: Vec<String>,
    /// Whether the users are other people than the operator, who each get a connection of their own.
    pub has_many_users: bool,
    pub server_tools: Arc<ServerTools>,
    pub names: Mutex<Names>,
}

pub struct Pool {
    pub entry: Entry,
    /// How many tools its first start gave, or why it gave none.
    pub first_start: OnceLock<Result<usize, Text>>,
    context: Arc<Context>,
    /// What a user is offered until their own connection lists something else.
    common: Mutex<Listing>,
    /// By account.
    servers: Mutex<HashMap<String, Arc<Server>>>,
    /// None once the pool is closed.
    tasks: Mutex<Option<JoinSet<()>>>,
}

impl Connections for Pool {
    fn call(
        self: Arc<Self>,
        account: &str,
        request: CallToolRequestParams,
    ) -> BoxFuture<'_, ToolResult<CallToolResult>> {
        Box::pin(async move {
            let account = if self.entry.is_shared() {
                LOCAL_USER
            } else {
                account
            };
            let in_use = {
                let mut servers = self.servers.lock();
                if !servers.contains_key(account) {
                    let server = self.define(account).map_err(|error| error.to_string())?;
                    self.spawn(self.clone().attend(account.into(), server.clone()));
                    servers.insert(account.into(), server);
                }
                // It is taken under the lock, so that it cannot be stopped as idle in between.
                servers[account].take_into_use()
            };
            in_use.call(request).await
        })
    }
}

impl Pool {
    /// Starts listing the server's tools in the background.
    pub fn start(entry: Entry, context: &Arc<Context>) -> Arc<Self> {
        let pool = Arc::new(Self {
            entry,
            first_start: OnceLock::new(),
            context: context.clone(),
            common: Mutex::default(),
            servers: Mutex::default(),
            tasks: Mutex::new(Some(JoinSet::new())),
        });
        context
            .server_tools
            .starting
            .send_modify(|starting| *starting += 1);
        pool.spawn(pool.clone().keep_common_listing());
        pool
    }

    /// Stops the pool's tasks, which hold it and its connections.
    pub fn abort(&self) {
        self.tasks.lock().take();
    }

    pub async fn close(&self) {
        self.abort();
        let servers = std::mem::take(&mut *self.servers.lock());
        join_all(servers.values().map(|server| server.close())).await;
    }

    fn define(&self, account: &str) -> Result<Arc<Server>, Text> {
        let Context {
            config, model_keys, ..
        } = &*self.context;
        let folder = folders::of_server(config, account, &self.entry.name);
        let mut definition = self.entry.resolve(config, model_keys, &folder)?;
        if account != LOCAL_USER && definition.command.is_some() {
            folders::move_in(&mut definition, &folder, config)?;
        }
        Ok(Arc::new(Server::new(&self.entry.name, definition)))
    }

    fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        if let Some(tasks) = &mut *self.tasks.lock() {
            while tasks.try_join_next().is_some() {}
            tasks.spawn(task);
        }
    }

    /// Lists the tools until that succeeds. The operator's connection then stays, and is listed whenever they change.
    async fn keep_common_listing(self: Arc<Self>) {
        let stays = !self.context.has_many_users || self.entry.is_shared();
        let server = match self.define(if stays { LOCAL_USER } else { LISTER }) {
            Ok(server) => server,
            Err(error) => return self.report(Err(error)),
        };
        if stays {
            self.servers
                .lock()
                .insert(LOCAL_USER.into(), server.clone());
        }
        let mut patience = server.definition.startup_timeout();
        let mut pause = SHORTEST_PAUSE;
        loop {
            let listed = server
                .list(patience)
                .await
                .map(|listing| self.set_common(listing));
            let is_listed = listed.is_ok();
            self.report(listed);
            if is_listed && !stays {
                return;
            }
            patience = server.definition.startup_limit();
            pause = if is_listed {
                SHORTEST_PAUSE
            } else {
                LONGEST_PAUSE.min(pause * 4)
            };
            sleep(pause).await;
            if is_listed {
                server.tools_changed().await;
            }
        }
    }

    fn report(&self, listed: Result<usize, Text>) {
        let server = &self.entry.name;
        let is_first = self.first_start.set(listed.clone()).is_ok();
        match listed {
            Err(error) if is_first => tracing::warn!(server, %error, "an MCP server is not in use"),
            Err(error) => tracing::debug!(server, %error, "an MCP server does not list its tools"),
            Ok(_) => {}
        }
        if is_first {
            self.context
                .server_tools
                .starting
                .send_modify(|starting| *starting -= 1);
        }
    }

    /// Looks after a user's connection until it is idle, or the user is removed.
    async fn attend(self: Arc<Self>, account: String, server: Arc<Server>) {
        // Another process may be the one that removes the user. It deletes their folder.
        let until_unwanted = async {
            loop {
                sleep(CHECK_EVERY).await;
                let is_removed = server
                    .definition
                    .folder
                    .as_ref()
                    .is_some_and(|folder| !folder.exists());
                let mut servers = self.servers.lock();
                if is_removed || server.is_idle() {
                    servers.remove(&account);
                    return is_removed;
                }
            }
        };
        let is_removed = tokio::select! {
            is_removed = until_unwanted => is_removed,
            () = self.keep_own_listing(&account, &server) => false,
        };
        server.close().await;
        if is_removed {
            self.context
                .server_tools
                .set_own(&self.entry.name, &account, None);
        }
    }

    /// A listing may hold a user's own data, so it goes to nobody else. Never returns.
    async fn keep_own_listing(self: &Arc<Self>, account: &str, server: &Server) {
        loop {
            server.tools_changed().await;
            match server.list(server.definition.startup_timeout()).await {
                Ok(listing) => {
                    let differs = listing != *self.common.lock();
                    self.context.server_tools.set_own(
                        &self.entry.name,
                        account,
                        differs.then(|| self.offer(&listing)),
                    );
                }
                Err(error) => self.report(Err(error)),
            }
            sleep(SHORTEST_PAUSE).await;
        }
    }

    /// Returns the number of tools.
    fn set_common(self: &Arc<Self>, listing: Listing) -> usize {
        self.context
            .server_tools
            .set_common(&self.entry.name, self.offer(&listing));
        let count = listing.tools.len();
        *self.common.lock() = listing;
        count
    }

    fn offer(self: &Arc<Self>, listing: &Listing) -> Offer {
        let mut names = self.context.names.lock();
        let mut tools: Vec<Arc<dyn Tool>> = Vec::new();
        for offer in &listing.tools {
            let name = names.of(&self.entry.name, &offer.name);
            if tools.iter().all(|tool| tool.spec().name != name) {
                tools.push(Arc::new(McpTool::new(
                    Arc::<Self>::downgrade(self),
                    name,
                    offer,
                )));
            }
        }
        Offer {
            tools,
            instructions: listing.instructions.clone(),
        }
    }
}
