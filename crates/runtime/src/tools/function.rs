//! Tools that are made from functions.

use std::{fmt::Display, marker::PhantomData};

use depute_core::message::ToolSpec;
use futures_util::{FutureExt, future::BoxFuture};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use super::{IntoOutput, Properties, Tool, ToolContext, ToolResult, names_of, parse, spec};

/// A tool made by [`tool`].
#[must_use]
pub struct FnTool<Arguments, F> {
    spec: ToolSpec,
    properties: Properties,
    run: F,
    arguments: PhantomData<fn(Arguments)>,
}

/// A tool from an async function. The model is shown the schema of its arguments, with their doc comments.
/// The function returns a `Result` of [any serialisable value](IntoOutput) and any error that can be displayed.
pub fn tool<Arguments, F, Running>(name: &str, description: &str, run: F) -> FnTool<Arguments, F>
where
    Arguments: JsonSchema,
    F: Fn(Arguments, ToolContext) -> Running,
{
    FnTool {
        spec: spec::<Arguments>(name, description),
        properties: Properties::WRITE,
        run,
        arguments: PhantomData,
    }
}

impl<Arguments, F> FnTool<Arguments, F> {
    /// Declares that it has no side effect; see [`Properties::READ`].
    pub fn read_only(self) -> Self {
        self.with(Properties::READ)
    }

    /// Declares its properties. By default they are [`Properties::WRITE`].
    pub fn with(self, properties: Properties) -> Self {
        Self { properties, ..self }
    }
}

impl<Arguments, F, Running, Said, Failure> Tool for FnTool<Arguments, F>
where
    Arguments: DeserializeOwned + Send + 'static,
    F: Fn(Arguments, ToolContext) -> Running + Send + Sync + 'static,
    Running: Future<Output = Result<Said, Failure>> + Send,
    Said: IntoOutput,
    Failure: Display,
{
    fn spec(&self) -> &ToolSpec {
        &self.spec
    }

    fn is_read_only(&self) -> bool {
        self.properties.is_read_only()
    }

    fn argument_names(&self) -> Option<&[&str]> {
        names_of::<Arguments>()
    }

    fn properties(&self) -> Properties {
        self.properties
    }

    fn call<'a>(&'a self, arguments: &'a str, context: ToolContext) -> BoxFuture<'a, ToolResult> {
        async move {
            let arguments = parse(arguments)?;
            (self.run)(arguments, context)
                .await
                .map_err(|failure| failure.to_string())?
                .into_output()
        }
        .boxed()
    }
}
