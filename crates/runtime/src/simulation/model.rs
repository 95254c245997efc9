//! A model that makes up its replies, fails at random, and checks every request that it is sent.

use std::{sync::Arc, time::Duration};

use depute_core::message::{Message, Reply, ToolCall, Usage};
use depute_models::{Completion, ErrorKind, Model, ModelError, ModelInfo, Request};
use serde_json::{Value, json};

use super::{
    actors::{GOALS, SLOTS},
    world::{Facts, World},
};
use crate::{Tool, ToolContext, tool};

/// In the task of an agent that must be unable to write, whatever its role.
pub const READ_ONLY: &str = "READ-ONLY";

/// The provider's content filter refuses any request with this word.
pub const FORBIDDEN: &str = "FORBIDDEN";
/// The error of a provider that is down.
pub const DOWN: &str = "a simulated outage";

pub struct Improviser {
    info: ModelInfo,
    world: Arc<World>,
}

struct InFlight<'a>(&'a World, String);

impl Drop for InFlight<'_> {
    fn drop(&mut self) {
        self.0
            .facts()
            .in_flight
            .entry(self.1.clone())
            .and_modify(|count| *count -= 1);
    }
}

impl Improviser {
    pub fn new(world: &Arc<World>) -> Self {
        Self {
            info: ModelInfo::new("simulated/model"),
            world: world.clone(),
        }
    }
}

impl Model for Improviser {
    fn info(&self) -> ModelInfo {
        self.info.clone()
    }

    async fn complete(
        &self,
        request: Request<'_>,
        _: impl FnMut(&str) + Send,
    ) -> Result<Completion, ModelError> {
        let is_probe = texts(request.messages)
            .next()
            .is_some_and(|text| text.starts_with("Reply with the word"));
        if is_probe || request.prefix.tools.is_empty() {
            // A probe or a request for a summary does not say whose it is, so it takes no time and is not counted.
            let facts = &mut *self.world.facts();
            fail_at_random(facts, &request)?;
            let text = if facts.chance.u32(..3) == 0 {
                String::new()
            } else {
                facts.unique("summary")
            };
            return Ok(Completion::new(Reply {
                text,
                ..Reply::default()
            }));
        }
        let user = if request.prefix.system.contains("/ann\n") {
            "ann"
        } else {
            "bob"
        };
        let (conversation, pause) = {
            let facts = &mut *self.world.facts();
            let conversation = inspect(facts, user, &request);
            (conversation, facts.pause(120))
        };
        let _in_flight = InFlight(&self.world, user.into());
        tokio::time::sleep(pause).await;
        improvise(&mut self.world.facts(), user, conversation, &request)
    }
}

fn texts(messages: &[Message]) -> impl DoubleEndedIterator<Item = &str> {
    messages.iter().filter_map(|message| match message {
        Message::User(content) | Message::Result { content, .. } => Some(&*content.text),
        Message::Assistant(_) => None,
    })
}

fn offers(request: &Request<'_>, tool: &str) -> bool {
    request.prefix.tools.iter().any(|spec| spec.name == tool)
}

/// Checks a request, and returns the name of its conversation.
fn inspect(facts: &mut Facts, user: &str, request: &Request<'_>) -> String {
    let in_flight = *facts
        .in_flight
        .entry(user.into())
        .and_modify(|count| *count += 1)
        .or_insert(1);
    let limit = facts.limits.get(user).copied().unwrap_or(usize::MAX);
    facts.expect(in_flight <= limit, || {
        format!("invariant 8: {user} has {in_flight} calls in flight, over {limit}")
    });

    let mut open = Vec::new();
    for message in request.messages {
        let paired = match message {
            Message::Result { call_id, .. } => open.pop() == Some(call_id),
            Message::Assistant(reply) => std::mem::replace(
                &mut open,
                reply.calls.iter().rev().map(|call| &call.id).collect(),
            )
            .is_empty(),
            Message::User(_) => open.is_empty(),
        };
        facts.expect(paired, || {
            "invariant 3: a request's calls and results do not pair up".into()
        });
    }
    facts.expect(open.is_empty(), || {
        "invariant 3: a request has a call with no result".into()
    });

    let first = texts(request.messages).next().unwrap_or_default();
    let other = if user == "ann" {
        "from:bob"
    } else {
        "from:ann"
    };
    facts.expect(
        !texts(request.messages).any(|text| text.contains(other)),
        || "invariant 9: another user's words".into(),
    );
    let is_lead = offers(request, "goal");
    let may_write = offers(request, "write") || offers(request, "effect");
    facts.expect(is_lead || !first.contains(READ_ONLY) || !may_write, || {
        "invariant 9: more tools than its parent".into()
    });

    let conversation = if is_lead { request.cache_key } else { first }.to_owned();
    let latest = (request.prefix.clone(), request.messages.to_vec());
    if let Some((prefix, messages)) = facts.requests.insert(conversation.clone(), latest) {
        let extends = prefix == *request.prefix && request.messages.starts_with(&messages);
        facts.expect(extends || request.edited, || {
            "invariant 10: a request does not extend the one before".into()
        });
    }
    conversation
}

fn fail_at_random(facts: &mut Facts, request: &Request<'_>) -> Result<(), ModelError> {
    if let Some((kind, left)) = facts.outage.take() {
        facts.outage = left.checked_sub(1).map(|left| (kind, left));
        return Err(ModelError::new(
            kind,
            if kind == ErrorKind::Quota {
                "an empty balance"
            } else {
                DOWN
            },
        ));
    }
    let kind = match facts.chance.u32(..100) {
        _ if texts(request.messages).any(|text| text.contains(FORBIDDEN)) => ErrorKind::Filtered,
        0..3 => ErrorKind::RateLimited,
        3..6 => ErrorKind::Transient,
        6 => ErrorKind::Invalid,
        7 => ErrorKind::Overflow,
        8..10 => {
            let kinds = [
                ErrorKind::Transient,
                ErrorKind::Unreachable,
                ErrorKind::Overloaded,
                ErrorKind::Quota,
            ];
            let kind = kinds[facts.chance.usize(..kinds.len())];
            facts.outage = Some((
                kind,
                facts
                    .chance
                    .u32(..if kind == ErrorKind::Quota { 6 } else { 20 }),
            ));
            return fail_at_random(facts, request);
        }
        _ => return Ok(()),
    };
    Err(ModelError::new(kind, "a simulated fault"))
}

fn improvise(
    facts: &mut Facts,
    user: &str,
    conversation: String,
    request: &Request<'_>,
) -> Result<Completion, ModelError> {
    fail_at_random(facts, request)?;
    let is_lead = offers(request, "goal");
    let has_news = matches!(request.messages.last(), Some(Message::User(_)));
    let eagerness = match (is_lead, has_news) {
        (true, true) => 80,
        (false, true) => 75,
        _ => 30,
    };
    let mut calls = Vec::new();
    if facts.chance.u32(..100) < eagerness {
        for _ in 0..facts.chance.usize(1..4) {
            calls.extend(if is_lead && facts.chance.u32(..100) < 70 {
                lead_calls(facts, user, request)
            } else {
                vec![work_call(facts, user, request)]
            });
        }
    }
    let call = |(index, (name, arguments)): (usize, (&str, Value))| ToolCall {
        id: format!("c{index}"),
        name: name.into(),
        arguments: arguments.to_string(),
    };
    let calls: Vec<_> = calls.into_iter().enumerate().map(call).collect();
    let is_empty = calls.is_empty() && facts.chance.u32(..30) == 0;
    let truncated = calls.is_empty() && facts.chance.u32(..30) == 0;
    let text = if is_empty {
        String::new()
    } else {
        facts.unique("reply")
    };
    let asked = crate::support::content::fingerprint(format!("{:?}", request.messages));
    facts
        .replies
        .push((text.clone(), format!("{conversation} {asked}")));
    let completion = Completion::new(Reply {
        text,
        calls,
        native: None,
    });
    Ok(Completion {
        truncated,
        usage: Usage {
            input: 10,
            output: 1,
            ..Usage::default()
        },
        ..completion
    })
}

/// A task, the role for it, and now and then an earlier sub-agent to give it to.
fn staffing(facts: &mut Facts, user: &str, request: &Request<'_>) -> Value {
    let role = if facts.chance.u32(..6) == 0 {
        "reader"
    } else {
        "worker"
    };
    let known: Vec<&str> = texts(request.messages)
        .flat_map(|text| {
            text.match_indices("sub-")
                .filter_map(|(at, _)| text.get(at..at + 10))
        })
        .collect();
    let agent_id = facts
        .chance
        .choice(known)
        .filter(|_| facts.chance.u32(..4) == 0);
    let mark = if agent_id.is_none() && (role == "reader" || !offers(request, "write")) {
        READ_ONLY
    } else {
        ""
    };
    json!({ "task": format!("{} from:{user} {mark}", facts.unique("task")), "role": role, "agent_id": agent_id })
}

fn work_call(facts: &mut Facts, user: &str, request: &Request<'_>) -> (&'static str, Value) {
    match facts.chance.u32(..100) {
        0..25 => (
            "write",
            json!({ "path": facts.unique("file"), "content": "made" }),
        ),
        25..55 => {
            let slot = format!("slot{}:", facts.chance.usize(..SLOTS));
            (
                "edit",
                json!({ "path": "shared", "new": format!("{slot} {}", facts.unique("word")), "old": slot }),
            )
        }
        55..65 => ("read", json!({ "path": "shared" })),
        65..70 => ("effect", json!({ "name": facts.unique("effect") })),
        70..78 => (
            "shell",
            json!({ "command": facts.unique("effect"), "unsandboxed": facts.chance.bool() }),
        ),
        _ => ("subagent", staffing(facts, user, request)),
    }
}

fn lead_calls(facts: &mut Facts, user: &str, request: &Request<'_>) -> Vec<(&'static str, Value)> {
    let mut recent = texts(request.messages)
        .rev()
        .take(3)
        .filter(|text| text.contains("A result") || text.contains("conflicts"));
    let shown = recent.next().and_then(|text| {
        GOALS
            .into_iter()
            .find(|goal| text.contains(&format!(" {goal}\n")))
    });
    let goal = shown.unwrap_or(GOALS[facts.chance.usize(..GOALS.len())]);
    let review = |verdict| {
        (
            "review",
            json!({ "goal": goal, "verdict": verdict, "reason": "why" }),
        )
    };
    let set = (
        "goal",
        json!({ "name": goal, "intent": facts.chance.u32(..3).to_string(), "done": "done" }),
    );
    let mut delegate = staffing(facts, user, request);
    delegate["check"] = json!(facts.chance.bool().then_some("check"));
    delegate.as_object_mut().unwrap().extend(
        [
            ("goal", json!(goal)),
            ("title", json!("")),
            ("acceptance_criteria", json!([])),
        ]
        .map(|(key, value)| (key.into(), value)),
    );
    match (facts.chance.u32(..100), shown.is_some()) {
        (0..45, true) | (0..15, false) => vec![review("accept")],
        (45..85, true) | (15..25, false) => vec![review("send_back")],
        (85..90, _) => vec![review("drop")],
        (90..94, _) => vec![("steer", json!({ "goal": goal, "message": "a hint" }))],
        (94.., _) => vec![set],
        _ => vec![set, ("delegate", delegate)],
    }
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Named {
    name: String,
}

/// A tool with a side effect that cannot be taken back, like a command.
pub fn effect(world: &Arc<World>) -> impl Tool {
    let world = world.clone();
    tool("effect", "", move |Named { name }, _: ToolContext| {
        let world = world.clone();
        async move {
            let answer = if name.ends_with("7x") {
                FORBIDDEN
            } else {
                "done"
            };
            *world.facts().effects.entry(name).or_default() += 1;
            tokio::time::sleep(Duration::from_millis(60)).await;
            Ok::<_, String>(answer)
        }
    })
}
