//! `edit`.

use depute_core::message::ToolSpec;
use futures_util::{FutureExt, future::BoxFuture};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{handles::refuse_handle, write::change_file};
use crate::tools::{
    Properties, Tool, ToolContext, ToolResult, context::on_disk, names_of, parse, spec,
};

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    #[serde(alias = "file_path")]
    path: String,
    /// The exact text, with its indentation and without read's line numbers.
    #[serde(alias = "old_string")]
    old: String,
    #[serde(alias = "new_string")]
    new: String,
    /// Replace every occurrence.
    #[serde(alias = "replace_all")]
    all: Option<bool>,
}

pub struct Edit(ToolSpec);

impl Edit {
    pub fn new() -> Self {
        let description = "Replace old with new in a file. old must occur exactly once, unless all is set. Several edits in one reply are made in order.";
        Self(spec::<Arguments>("edit", description))
    }
}

impl Tool for Edit {
    fn spec(&self) -> &ToolSpec {
        &self.0
    }

    fn argument_names(&self) -> Option<&[&str]> {
        names_of::<Arguments>()
    }

    fn properties(&self) -> Properties {
        Properties::WRITES_FILES.repeat_if_unchanged()
    }

    fn fingerprint<'a>(
        &'a self,
        arguments: &'a str,
        context: ToolContext,
    ) -> BoxFuture<'a, Option<String>> {
        async move {
            let view = context.host.files().ok()?;
            let Arguments { path, .. } = parse(arguments).ok()?;
            let seen = on_disk(move || view.peek(&path, None, Some(1)))
                .await
                .ok()?
                .seen?;
            Some(format!("{:x}", seen.hash))
        }
        .boxed()
    }

    fn call<'a>(&'a self, arguments: &'a str, context: ToolContext) -> BoxFuture<'a, ToolResult> {
        async move {
            let Arguments {
                path,
                old,
                new,
                all,
            } = parse(arguments)?;
            refuse_handle(&path)?;
            change_file(context, move |view, known| {
                view.edit(&path, &old, &new, all.unwrap_or(false), known)
            })
            .await
        }
        .boxed()
    }
}
