//! A server as one user has it. Its connection is made again when it breaks.

use std::{sync::Arc, time::Duration};

use depute_core::text;
use depute_text::{Text, text};
use futures_util::FutureExt;
use rmcp::{
    ServiceError,
    model::{CallToolRequestParams, CallToolResult, Tool},
};
use tokio::{
    sync::Mutex,
    task::JoinSet,
    time::{Instant, timeout, timeout_at},
};

use super::{
    connection::{Connection, Listener, cause},
    definition::Definition,
    folders,
};
use crate::{support::threads::blocking, tools::ToolResult};

const MAX_INSTRUCTION_BYTES: usize = 4_096;

/// What a server offers.
#[derive(Default, PartialEq)]
pub struct Listing {
    pub tools: Vec<Tool>,
    /// Its advice on using them, as a part of a system message.
    pub instructions: String,
}

pub struct Server {
    pub name: String,
    pub definition: Definition,
    link: Mutex<Link>,
    listener: Listener,
    usage: parking_lot::Mutex<Usage>,
}

#[derive(Default)]
struct Link {
    current: Option<Arc<Connection>>,
    /// At most one start. It outlives a caller who gives up, as a download that is cut short can leave a broken install.
    starting: JoinSet<Result<Connection, Text>>,
}

struct Usage {
    calls: usize,
    last_ended: Instant,
}

/// A server is not idle while one of these exists.
pub struct InUse(Arc<Server>);

impl InUse {
    /// Dropping the future cancels the call at the server.
    pub async fn call(self, request: CallToolRequestParams) -> ToolResult<CallToolResult> {
        self.0.call(request).await
    }
}

impl Drop for InUse {
    fn drop(&mut self) {
        let mut usage = self.0.usage.lock();
        *usage = Usage {
            calls: usage.calls - 1,
            last_ended: Instant::now(),
        };
    }
}

impl Server {
    pub fn new(name: &str, definition: Definition) -> Self {
        let usage = Usage {
            calls: 0,
            last_ended: Instant::now(),
        }
        .into();
        Self {
            name: name.into(),
            definition,
            link: Mutex::default(),
            listener: Listener::default(),
            usage,
        }
    }

    pub fn take_into_use(self: &Arc<Self>) -> InUse {
        self.usage.lock().calls += 1;
        InUse(self.clone())
    }

    pub fn is_idle(&self) -> bool {
        let usage = self.usage.lock();
        usage.calls == 0 && usage.last_ended.elapsed() >= self.definition.idle_timeout()
    }

    /// Starts it if need be, and lists its tools.
    pub async fn list(&self, patience: Duration) -> Result<Listing, Text> {
        let deadline = Instant::now() + patience;
        let connection = self.connection(patience).await?;
        // This listing covers every change so far.
        self.tools_changed().now_or_never();
        let tools = timeout_at(deadline, connection.client.list_all_tools())
            .await
            .map_err(|_| too_slow(patience))?;
        if tools.is_err() {
            self.drop_if_silent(&connection).await;
        }
        let tools = tools
            .map_err(|error| text!("mcp-no-listing", cause = cause(&self.definition, &error)))?;
        Ok(Listing {
            tools,
            instructions: self.instructions(&connection),
        })
    }

    fn instructions(&self, connection: &Connection) -> String {
        let said = connection
            .client
            .peer_info()
            .and_then(|info| info.instructions.clone())
            .unwrap_or_default();
        if said.trim().is_empty() {
            return String::new();
        }
        let quoted = text::fenced("", &text::shorten(said.trim(), MAX_INSTRUCTION_BYTES, None));
        format!(
            "\nThe MCP server {:?} says this about its tools:\n{quoted}\n",
            self.name
        )
    }

    /// Returns once the tools may differ from the last listing.
    pub async fn tools_changed(&self) {
        self.listener.0.notified().await;
    }

    async fn call(&self, request: CallToolRequestParams) -> ToolResult<CallToolResult> {
        let name = &self.name;
        let limit = self.definition.call_timeout();
        let connection = self
            .connection(self.definition.long_startup_timeout())
            .await;
        let connection =
            connection.map_err(|cause| format!("The MCP server {name} is down. {cause}"))?;
        let cause =
            match crate::support::clock::timeout(limit, connection.client.call_tool(request)).await
            {
                Some(Ok(result)) => return Ok(result),
                Some(Err(ServiceError::McpError(error))) => return Err(error.message.into_owned()),
                Some(Err(error)) => cause(&self.definition, &error),
                None => format!("no answer in {} s", limit.as_secs()),
            };
        self.drop_if_silent(&connection).await;
        Err(format!(
            "The MCP server {name} failed ({cause}), so the outcome of this call is unknown."
        ))
    }

    pub async fn close(&self) {
        *self.link.lock().await = Link::default();
    }

    /// A server that is only slow keeps its state and its other calls.
    async fn drop_if_silent(&self, connection: &Arc<Connection>) {
        if !connection.responds().await {
            // Whatever else waits on it would keep its process alive.
            connection.client.cancellation_token().cancel();
            self.link
                .lock()
                .await
                .current
                .take_if(|current| Arc::ptr_eq(current, connection));
        }
    }

    async fn connection(&self, patience: Duration) -> Result<Arc<Connection>, Text> {
        let connect = async {
            let Link { current, starting } = &mut *self.link.lock().await;
            if let Some(connection) = current
                .as_ref()
                .filter(|connection| !connection.client.is_transport_closed())
            {
                return Ok(connection.clone());
            }
            // A start that failed while nobody waited says nothing about now.
            let connection = match starting.try_join_next() {
                Some(Ok(Ok(connection))) => connection,
                _ => {
                    if starting.is_empty() {
                        starting.spawn(start(self.definition.clone(), self.listener.clone()));
                    }
                    starting
                        .join_next()
                        .await
                        .and_then(Result::ok)
                        .ok_or_else(|| text!("mcp-interrupted"))??
                }
            };
            self.listener.0.notify_one();
            Ok(current.insert(connection.into()).clone())
        };
        timeout(patience, connect)
            .await
            .map_err(|_| too_slow(patience))?
    }
}

async fn start(definition: Definition, listener: Listener) -> Result<Connection, Text> {
    if let Some(folder) = definition.folder.clone() {
        blocking(move || folders::clear_unfinished_install(&folder)).await;
    }
    let limit = definition.startup_limit();
    let connection = timeout(limit, Connection::open(&definition, &listener))
        .await
        .map_err(|_| too_slow(limit))??;
    if let Some(folder) = &definition.folder {
        folders::mark_started(folder)
            .map_err(|error| text!("mcp-folder-not-writable", cause = error.to_string()))?;
    }
    Ok(connection)
}

fn too_slow(patience: Duration) -> Text {
    text!("mcp-too-slow", seconds = patience.as_secs())
}
