//! `goal`, `review` and `steer`, with which a lead answers for work.

use depute_core::{
    command::{Review, Steer, Verdict},
    goal::GoalFields,
};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::tools::{Order, Properties, Tool, ToolContext, ToolResult, tool};

#[derive(Deserialize, JsonSchema)]
struct GoalArguments {
    /// Short. Other calls name the goal by it.
    name: String,
    /// What the user wants, and why.
    intent: String,
    /// How to tell that it is done.
    done: String,
    /// What may and may not be changed.
    scope: Option<String>,
    additional_context: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct ReviewArguments {
    goal: String,
    #[schemars(with = "String", extend("enum" = [Verdict::Accept, Verdict::SendBack, Verdict::Drop]))]
    verdict: Verdict,
    reason: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct SteerArguments {
    goal: String,
    message: String,
}

pub fn goal() -> impl Tool {
    let description = "Record one thing the user wants, and how to tell it is done. An open name revises that goal and stops its work.";
    tool("goal", description, set_goal).with(Properties::ORDER)
}

pub fn review() -> impl Tool {
    let description = "Judge a goal's result. accept merges it and closes the goal; send_back has it redone, given a \
                       reason; drop closes any goal and discards its work.";
    tool("review", description, judge).with(Properties::ORDER)
}

pub fn steer() -> impl Tool {
    tool(
        "steer",
        "Send a hint to a goal's working sub-agent.",
        send_hint,
    )
    .with(Properties::ORDER)
}

async fn set_goal(arguments: GoalArguments, _: ToolContext) -> ToolResult<Order> {
    let GoalArguments {
        name,
        intent,
        done,
        scope,
        additional_context,
    } = arguments;
    Ok(Order::SetGoal(GoalFields {
        name,
        intent,
        done,
        scope,
        additional_context,
    }))
}

async fn judge(
    ReviewArguments {
        goal,
        verdict,
        reason,
    }: ReviewArguments,
    _: ToolContext,
) -> ToolResult<Order> {
    Ok(Order::Review(Review {
        goal,
        verdict,
        reason,
        run_id: None,
    }))
}

async fn send_hint(
    SteerArguments { goal, message }: SteerArguments,
    _: ToolContext,
) -> ToolResult<Order> {
    Ok(Order::Steer(Steer { goal, message }))
}
