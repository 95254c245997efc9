//! `rig-peer LEADS REQUEST` gives the request to that many leads at once, with streaming and no journal. It prints how
//! many finished, and stays until its input ends, so that its memory and CPU time can be read.

use std::{error::Error, io};

use futures::{TryStreamExt, future::join_all};
use rig::{
    agent::{Agent, AgentBuilder, MultiTurnStreamItem},
    providers::openai::OpenAI,
    tool::{Tool, ToolContext},
};
use serde_json::{Value, json};

async fn answer(agent: &Agent, request: &str) -> io::Result<String> {
    let keep_last = async |last: String, item| {
        Ok(if let MultiTurnStreamItem::FinalResponse(reply) = item {
            reply.output().to_string()
        } else {
            last
        })
    };
    let stream = agent
        .prompt(request.to_owned())
        .max_turns(usize::from(u16::MAX))
        .tool_concurrency(100)
        .stream();
    stream
        .try_fold(String::new(), keep_last)
        .await
        .map_err(io::Error::other)
}

/// A tool of one string argument.
macro_rules! tool {
    ($tool:ty, $name:literal, $argument:literal, |$this:pat_param, $value:ident| $run:expr) => {
        impl Tool for $tool {
            const NAME: &'static str = $name;
            type Args = Value;
            type Output = String;
            type Error = io::Error;

            fn description(&self) -> String {
                $name.into()
            }

            fn parameters(&self) -> Value {
                json!({ "type": "object", "properties": { $argument: { "type": "string" } } })
            }

            async fn call(&self, _: &mut ToolContext, arguments: Value) -> io::Result<String> {
                let ($this, $value) = (self, arguments[$argument].as_str().unwrap_or_default());
                $run
            }
        }
    };
}

struct Files;
struct SubAgent(Agent);
tool!(Files, "read", "path", |_, path| std::fs::read_to_string(
    path
));
tool!(SubAgent, "subagent", "task", |SubAgent(worker), task| {
    answer(worker, task).await
});

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let [_, leads, request] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: rig-peer LEADS REQUEST".into());
    };
    let provider = OpenAI::from_env()?;
    let worker = AgentBuilder::new(provider.chat("scripted"))
        .tool(Files)
        .build();
    let lead = std::sync::Arc::new(
        AgentBuilder::new(provider.chat("scripted"))
            .tool(SubAgent(worker))
            .build(),
    );
    let start = |_| {
        let (lead, request) = (lead.clone(), request.clone());
        tokio::spawn(async move { answer(&lead, &request).await })
    };
    let replies = join_all((0..leads.parse::<usize>()?).map(start)).await;
    println!(
        "{}",
        replies
            .into_iter()
            .flatten()
            .flatten()
            .filter(|reply| reply == "ALL DONE")
            .count()
    );
    io::copy(&mut io::stdin(), &mut io::sink())?;
    Ok(())
}
