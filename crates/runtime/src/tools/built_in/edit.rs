//! `edit`.

use depute_core::message::ToolSpec;
use futures_util::{FutureExt, future::BoxFuture};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{handles::refuse_handle, write::change_file};
use crate::tools::{Properties, Tool, ToolContext, ToolResult, context::on_disk, parse, spec};

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    path: String,
    old: String,
    new: String,
    all: Option<bool>,
}

pub struct Edit(ToolSpec);

impl Edit {
    pub fn new() -> Self {
        let description =
            "Replace old with new in a file. old must occur exactly once, unless all is set.";
        Self(spec::<Arguments>("edit", description))
    }
}

impl Tool for Edit {
    fn spec(&self) -> &ToolSpec {
        &self.0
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
