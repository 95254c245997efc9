//! `subagent` and `delegate`, which hand out work.

use depute_core::{calls::Phase, goal::Brief, message::ToolCall};
use schemars::JsonSchema;
use serde::{Deserialize, de::IgnoredAny};

use crate::tools::{
    Assignee, Audience, Order, Properties, Tool, ToolContext, ToolResult, given, parse, tool,
};

const SUBAGENT: &str = "subagent";

#[derive(Deserialize, JsonSchema)]
struct SubAgentArguments {
    #[serde(alias = "prompt")]
    task: String,
    /// One of the listed roles, worker by default.
    #[serde(alias = "subagent_type")]
    role: Option<String>,
    /// Only to continue an earlier sub-agent, with its history.
    #[serde(alias = "resume")]
    agent_id: Option<String>,
    // Claude Code's label for the call, which changes nothing.
    #[serde(rename = "description")]
    #[schemars(skip)]
    _description: Option<IgnoredAny>,
}

#[derive(Deserialize, JsonSchema)]
struct DelegateArguments {
    /// The goal's name.
    goal: String,
    title: String,
    /// The whole brief. The sub-agent sees none of this conversation.
    #[serde(alias = "prompt")]
    task: String,
    constraints: Option<Vec<String>>,
    acceptance_criteria: Vec<String>,
    #[serde(alias = "subagent_type")]
    role: Option<String>,
    /// A command that its work must pass, such as the tests.
    check: Option<String>,
    agent_id: Option<String>,
    // Claude Code's label for the call, which changes nothing.
    #[serde(rename = "description")]
    #[schemars(skip)]
    _description: Option<IgnoredAny>,
}

pub fn subagent() -> impl Tool {
    let description = "Have a sub-agent do a task, and wait for its answer; its changes are merged. Calls in one reply \
                       run in parallel. It sees only the task.";
    let properties = Properties {
        phase: Phase::SubAgent,
        audience: Audience::Everyone,
        ..Properties::ORDER
    };
    tool(SUBAGENT, description, start).with(properties)
}

pub fn delegate() -> impl Tool {
    let description = "Brief a background sub-agent on a recorded goal. Its result reaches you after your turn ends, and \
                       merges when you accept it. role and agent_id are as for subagent.";
    tool("delegate", description, brief).with(Properties {
        phase: Phase::SubAgent,
        ..Properties::ORDER
    })
}

/// The role that a call names, if it is one that starts a new sub-agent and waits for it.
pub fn new_role(call: &ToolCall) -> Option<String> {
    let arguments = (call.name == SUBAGENT).then(|| parse(&call.arguments).ok());
    let SubAgentArguments { role, agent_id, .. } = arguments??;
    role.filter(|_| agent_id.is_none())
}

async fn start(
    SubAgentArguments {
        task,
        role,
        agent_id,
        ..
    }: SubAgentArguments,
    _: ToolContext,
) -> ToolResult<Order> {
    Ok(Order::StartSubAgent {
        task,
        assignee: Assignee {
            agent_id: given(agent_id),
            role: given(role),
        },
    })
}

async fn brief(arguments: DelegateArguments, _: ToolContext) -> ToolResult<Order> {
    let DelegateArguments {
        goal,
        title,
        task,
        constraints,
        acceptance_criteria,
        role,
        check,
        agent_id,
        ..
    } = arguments;
    Ok(Order::Delegate {
        goal,
        brief: Brief {
            title,
            task,
            constraints: constraints.unwrap_or_default(),
            acceptance_criteria,
        },
        check: given(check),
        assignee: Assignee {
            agent_id: given(agent_id),
            role: given(role),
        },
    })
}
