//! Tools of an embedding program's own.

use std::{fmt::Display, marker::PhantomData};

use depute_core::{
    id::AgentId,
    message::{Content, ToolSpec},
};
use futures_util::{FutureExt, future::BoxFuture};
use schemars::{JsonSchema, generate::SchemaSettings};
use serde::de::DeserializeOwned;

use super::{ToolResult, parse};

/// Something that agents can call. [`tool`] makes one from a function.
pub trait Tool: Send + Sync + 'static {
    /// Its name, description and arguments.
    fn spec(&self) -> &ToolSpec;

    /// Whether it has no side effect. If so it runs in parallel with other reads, may be run again after a crash, and
    /// is open to every sub-agent. If not it runs alone and at most once, and a sub-agent's role must name it.
    fn is_read_only(&self) -> bool {
        false
    }

    /// Runs it with the JSON that the model wrote. A cancel drops the future.
    fn call<'a>(&'a self, arguments: &'a str, context: ToolContext) -> BoxFuture<'a, ToolResult>;
}

/// Who is calling a tool.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ToolContext {
    /// The user's name.
    pub user: String,
    /// The session's name.
    pub session: String,
    /// The agent.
    pub agent: AgentId,
    /// Tells the user from an earlier or later one of the same name.
    #[cfg_attr(not(feature = "mcp"), allow(dead_code))]
    pub(crate) account: String,
}

/// A tool made by [`tool`].
#[must_use]
pub struct FnTool<Arguments, F> {
    spec: ToolSpec,
    read_only: bool,
    run: F,
    arguments: PhantomData<fn(Arguments)>,
}

/// A tool from an async function. The model is shown the schema of its arguments, with their doc comments.
pub fn tool<Arguments, F, Running>(name: &str, description: &str, run: F) -> FnTool<Arguments, F>
where
    Arguments: JsonSchema,
    F: Fn(Arguments, ToolContext) -> Running,
{
    let settings =
        SchemaSettings::draft07().with(|settings| (settings.inline_subschemas, settings.meta_schema) = (true, None));
    let mut schema = settings.into_generator().into_root_schema_for::<Arguments>();
    schema.remove("title");
    let spec = ToolSpec { name: name.into(), description: description.into(), parameters: schema.to_value().into() };
    FnTool { spec, read_only: false, run, arguments: PhantomData }
}

impl<Arguments, F> FnTool<Arguments, F> {
    /// Declares that it has no side effect; see [`Tool::is_read_only`].
    pub fn read_only(self) -> Self {
        Self { read_only: true, ..self }
    }
}

impl<Arguments, F, Running, Said, Failure> Tool for FnTool<Arguments, F>
where
    Arguments: DeserializeOwned + Send + 'static,
    F: Fn(Arguments, ToolContext) -> Running + Send + Sync + 'static,
    Running: Future<Output = Result<Said, Failure>> + Send,
    Said: Into<Content>,
    Failure: Display,
{
    fn spec(&self) -> &ToolSpec {
        &self.spec
    }

    fn is_read_only(&self) -> bool {
        self.read_only
    }

    fn call<'a>(&'a self, arguments: &'a str, context: ToolContext) -> BoxFuture<'a, ToolResult> {
        async move {
            let arguments = parse(arguments)?;
            (self.run)(arguments, context).await.map(Into::into).map_err(|failure| failure.to_string())
        }
        .boxed()
    }
}
