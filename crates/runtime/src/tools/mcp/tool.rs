//! One of a server's tools, as agents see it.

use std::sync::{Arc, Weak};

use depute_core::{message::ToolSpec, text};
use futures_util::{FutureExt, future::BoxFuture};
use rmcp::model::CallToolRequestParams;

use super::{coerce::coerce, pool::Pool, result, schema};
use crate::tools::{Tool, ToolContext, ToolResult, parse};

const MAX_DESCRIPTION_BYTES: usize = 4_096;

pub struct McpTool {
    /// Weak, because the pool holds the list that holds this tool.
    pool: Weak<Pool>,
    remote_name: String,
    spec: ToolSpec,
    read_only: bool,
}

impl McpTool {
    pub fn new(pool: &Arc<Pool>, name: String, offer: &rmcp::model::Tool) -> Self {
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
            pool: Arc::downgrade(pool),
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
            let pool = self.pool.upgrade().ok_or("The runtime has stopped.")?;
            Ok(result::content(pool.call(&context.host.account(), request).await?)?.into())
        }
        .boxed()
    }
}
