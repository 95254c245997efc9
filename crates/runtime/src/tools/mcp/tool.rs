//! One of a server's tools, as agents see it.

use std::sync::{Arc, Weak};

use depute_core::{message::ToolSpec, text};
use futures_util::{FutureExt, future::BoxFuture};
use rmcp::model::{CallToolRequestParams, CallToolResult};

use super::{coerce::coerce, result, schema};
use crate::tools::{Tool, ToolContext, ToolResult, parse};

const MAX_DESCRIPTION_BYTES: usize = 4_096;

/// The users' connections to one server.
pub trait Connections: Send + Sync {
    /// Calls a tool on this user's connection, which starts if need be.
    fn call(
        self: Arc<Self>,
        account: &str,
        request: CallToolRequestParams,
    ) -> BoxFuture<'_, ToolResult<CallToolResult>>;
}

pub struct McpTool {
    /// Weak, because the connections hold the list that holds this tool.
    connections: Weak<dyn Connections>,
    remote_name: String,
    spec: ToolSpec,
    read_only: bool,
}

impl McpTool {
    pub fn new(
        connections: Weak<dyn Connections>,
        name: String,
        offer: &rmcp::model::Tool,
    ) -> Self {
        let spec = ToolSpec {
            name,
            description: text::head(
                offer.description.as_deref().unwrap_or_default(),
                MAX_DESCRIPTION_BYTES,
            )
            .into(),
            parameters: schema::for_providers((*offer.input_schema).clone()).into(),
        };
        let read_only = offer
            .annotations
            .as_ref()
            .and_then(|hints| hints.read_only_hint)
            == Some(true);
        Self {
            connections,
            remote_name: offer.name.to_string(),
            spec,
            read_only,
        }
    }
}

impl Tool for McpTool {
    fn spec(&self) -> &ToolSpec {
        &self.spec
    }

    fn is_read_only(&self) -> bool {
        self.read_only
    }

    fn call<'a>(&'a self, arguments: &'a str, context: ToolContext) -> BoxFuture<'a, ToolResult> {
        async move {
            let mut arguments = parse(arguments)?;
            coerce(&mut arguments, &self.spec.parameters);
            let mut request = CallToolRequestParams::new(self.remote_name.clone());
            request.arguments = arguments.as_object_mut().map(std::mem::take);
            let connections = self
                .connections
                .upgrade()
                .ok_or("The runtime has stopped.")?;
            Ok(result::content(connections.call(&context.host.account(), request).await?)?.into())
        }
        .boxed()
    }
}
