//! The interface of every tool.

use depute_core::message::ToolSpec;
use futures_util::{FutureExt, future::BoxFuture};

use super::{Properties, ToolContext, ToolResult};

/// Something that agents can call. [`tool`](crate::tool) makes one from a function.
pub trait Tool: Send + Sync + 'static {
    /// Its name, description and arguments.
    fn spec(&self) -> &ToolSpec;

    /// The names of all the arguments that it reads, if it reads no others. The model is told of any other that it gives.
    fn argument_names(&self) -> Option<&[&str]> {
        None
    }

    /// Whether it has no side effect. This chooses its default [`properties`](Self::properties).
    fn is_read_only(&self) -> bool {
        false
    }

    /// When it runs, who may have it, and what happens to it after a crash.
    fn properties(&self) -> Properties {
        if self.is_read_only() {
            Properties::READ
        } else {
            Properties::WRITE
        }
    }

    /// What the user must give permission for before this call runs, if anything.
    fn approval(&self, _arguments: &str) -> Option<String> {
        None
    }

    /// Identifies the present state of what this call changes. It is asked of a tool that is
    /// [repeated if unchanged](Properties::repeat_if_unchanged).
    fn fingerprint<'a>(
        &'a self,
        _arguments: &'a str,
        _context: ToolContext,
    ) -> BoxFuture<'a, Option<String>> {
        async { None }.boxed()
    }

    /// Runs it with the JSON that the model wrote. A cancel drops the future.
    fn call<'a>(&'a self, arguments: &'a str, context: ToolContext) -> BoxFuture<'a, ToolResult>;
}
