//! `send_file`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{handles::resolve, target::Target};
use crate::tools::{
    Audience, Order, Properties, Tool, ToolContext, ToolResult, context::on_disk, tool,
};

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    #[serde(alias = "file_path")]
    path: String,
}

pub fn send_file(can_send: bool) -> impl Tool {
    let audience = if can_send {
        Audience::Leads
    } else {
        Audience::Nobody
    };
    tool(
        "send_file",
        "Give the user a file, also from stage:ID/PATH.",
        run,
    )
    .with(Properties {
        audience,
        ..Properties::ORDER
    })
}

async fn run(Arguments { path }: Arguments, context: ToolContext) -> ToolResult<Order> {
    let (file, path) = match resolve(&context, path).await? {
        Target::Text(_) => {
            return Err("That handle is text, not a file. Write the text to a file first.".into());
        }
        Target::Own(view, path) | Target::Other { view, path, .. } => {
            on_disk(move || view.open(&path)).await?
        }
    };
    Ok(Order::SendFile { file, path })
}
