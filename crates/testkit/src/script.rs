//! Short ways to write what a model says to depute, and to check what came of it. It is meant to be imported whole.

use std::time::Duration;

pub use crate::{Answer, Asked, Call, Cast, Gate, Provider, call, calls, json, never, refuse, say};

/// How long a test waits before it takes something to have hung.
pub const TEST_TIMEOUT: Duration = Duration::from_secs(90);

/// Nine lines, so that two edits can lie far enough apart to merge.
pub const LIST: &str = "one\ntwo\nthree\nfour\nfive\nsix\nseven\neight\nnine\n";

/// Reads a file.
pub fn read(path: &str) -> Call {
    call("read", json!({ "path": path }))
}

/// Writes a file.
pub fn write(path: &str, content: &str) -> Call {
    call("write", json!({ "path": path, "content": content }))
}

/// Replaces text in a file.
pub fn edit(path: &str, old: &str, new: &str) -> Call {
    call("edit", json!({ "path": path, "old": old, "new": new }))
}

/// Runs a command.
pub fn shell(command: &str) -> Call {
    call("shell", json!({ "command": command }))
}

/// Starts a blocking sub-agent.
pub fn spawn(task: impl AsRef<str>) -> Call {
    call("subagent", json!({ "task": task.as_ref() }))
}

/// Starts a blocking sub-agent in a role.
pub fn spawn_as(role: &str, task: &str) -> Call {
    call("subagent", json!({ "task": task, "role": role }))
}

/// Records or revises a goal.
pub fn goal(name: &str, intent: &str) -> Call {
    call(
        "goal",
        json!({ "name": name, "intent": intent, "done": format!("{name} is complete") }),
    )
}

/// Delegates a goal, with `more` arguments.
pub fn delegate_with(name: &str, task: &str, more: serde_json::Value) -> Call {
    let mut arguments =
        json!({ "goal": name, "title": name, "task": task, "acceptance_criteria": ["it works"] });
    arguments
        .as_object_mut()
        .unwrap()
        .extend(more.as_object().unwrap().clone());
    call("delegate", arguments)
}

/// Records a goal and delegates it.
pub fn assign(name: &str, task: &str) -> Vec<Call> {
    vec![goal(name, "do it"), delegate_with(name, task, json!({}))]
}

/// Judges the work on a goal.
pub fn review(name: &str, verdict: &str) -> Call {
    call(
        "review",
        json!({ "goal": name, "verdict": verdict, "reason": "the-reason" }),
    )
}

/// The first word of `text` that starts with `prefix`, such as an agent's id or a handle.
pub fn word<'a>(text: &'a str, prefix: &str) -> &'a str {
    let rest = &text[text
        .find(prefix)
        .unwrap_or_else(|| panic!("no {prefix} in {text}"))..];
    let end = rest[prefix.len()..]
        .find(|c: char| !c.is_ascii_alphanumeric() && c != '-')
        .map_or(rest.len(), |end| end + prefix.len());
    &rest[..end]
}

/// Asserts that `text` has all these `parts`.
#[track_caller]
pub fn holds(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in: {text}");
    }
}

/// Fails a test that would otherwise hang.
pub async fn soon<T>(work: impl Future<Output = T>) -> T {
    tokio::time::timeout(TEST_TIMEOUT, work)
        .await
        .expect("it should have ended")
}

/// Asks again until there is an answer.
pub async fn eventually<T>(mut ask: impl AsyncFnMut() -> Option<T>) -> T {
    let asking = async {
        loop {
            match ask().await {
                Some(answer) => return answer,
                None => tokio::time::sleep(Duration::from_millis(20)).await,
            }
        }
    };
    soon(asking).await
}
