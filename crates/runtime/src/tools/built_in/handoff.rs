//! `handoff`.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::tools::{Audience, Order, Properties, Tool, ToolContext, ToolResult, tool};

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    agent: String,
}

pub fn handoff() -> impl Tool {
    let properties = Properties {
        audience: Audience::SeveralLeads,
        ..Properties::ORDER
    };
    tool(
        "handoff",
        "Give the conversation and your goals to another lead.",
        run,
    )
    .with(properties)
}

async fn run(Arguments { agent }: Arguments, _: ToolContext) -> ToolResult<Order> {
    Ok(Order::HandOff {
        lead: agent.trim().to_owned(),
    })
}
