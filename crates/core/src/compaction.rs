//! Where a long history is cut, and what takes the place of its older part.

use std::{fmt::Write, sync::Arc};

use crate::{
    agent::{Agent, size},
    goal::Progress,
    history::first_unaccepted,
    id::AgentId,
    message::Message,
    report::FROM_RUNTIME,
    state::State,
    text::{fair_share, shorten},
};

const SHORTENED: &str = "The earlier conversation was shortened to fit.";

/// Whether this is the message that holds the summary of an earlier conversation.
pub fn is_summary(message: &Message) -> bool {
    let Message::User(content) = message else {
        return false;
    };
    content
        .text
        .strip_prefix(FROM_RUNTIME)
        .is_some_and(|rest| rest.trim_start().starts_with(SHORTENED))
}

/// How many messages to drop so that at most `keep` bytes remain. The cut never parts a call from its result.
pub fn cut(agent: &Agent, keep: usize) -> usize {
    let mut kept = 0;
    let mut cut = agent.history.len();
    for (index, message) in agent.history.iter().enumerate().rev() {
        kept += size(message);
        if kept > keep {
            break;
        }
        if !matches!(message, Message::Result { .. }) {
            cut = index;
        }
    }
    cut
}

/// The bytes of an agent's requests that no compaction can free: its prefix, and what must survive word for word.
pub fn pinned(state: &State, id: &AgentId) -> usize {
    let agent = state.agent(id);
    let verbatim: usize = preface(state, id, agent.history.len(), "")
        .iter()
        .map(|text| text.len())
        .sum();
    verbatim + agent.setup.as_ref().map_or(0, |setup| setup.bytes)
}

/// The bytes of an agent's latest reply and of all that has come since, which its model has yet to read.
pub fn latest_exchange(agent: &Agent) -> usize {
    agent.history[first_unaccepted(&agent.history)..]
        .iter()
        .map(size)
        .sum()
}

/// `messages` as plain text of about `bytes`, in which the longest are cut the most.
pub fn transcript(messages: &[Message], bytes: usize) -> String {
    let render = |message: &Message| match message {
        Message::User(content) => format!("USER: {}", content.text),
        Message::Result { content, .. } => format!("TOOL RESULT: {}", content.text),
        Message::Assistant(reply) => {
            reply
                .calls
                .iter()
                .fold(format!("AGENT: {}", reply.text), |mut text, call| {
                    let _ = write!(text, "\nCALLS {} {}", call.name, call.arguments);
                    text
                })
        }
    };
    let parts: Vec<String> = messages.iter().map(render).collect();
    let share = fair_share(parts.iter().map(String::len), bytes);
    let whole = parts
        .iter()
        .map(|part| shorten(part, share, None))
        .collect::<Vec<_>>()
        .join("\n\n");
    shorten(&whole, bytes, None).into_owned()
}

/// The messages that replace an agent's first `dropped`: its instructions, then the summary with all that must survive
/// word for word.
pub fn preface(state: &State, id: &AgentId, dropped: usize, summary: &str) -> Vec<Arc<str>> {
    let agent = state.agent(id);
    let is_kept = |text: &Arc<str>| {
        agent.history[dropped..]
            .iter()
            .any(|message| matches!(message, Message::User(content) if content.text == *text))
    };
    let mut preface: Vec<Arc<str>> = agent
        .instructions
        .iter()
        .filter(|text| !is_kept(text))
        .cloned()
        .collect();
    let mut text = format!("{FROM_RUNTIME} {SHORTENED}");
    if !id.is_lead() {
        preface.push(format!("{text}\n\n{summary}").into());
        return preface;
    }
    if let Some(opening) = &state.opening {
        let _ = write!(text, " It began: {opening}");
    }
    let _ = write!(text, "\n\n{summary}");
    for goal in &state.goals {
        let _ = write!(text, "\n\nAn open goal:\n{}", goal.section(&state.user));
        let Some(work) = &goal.work else { continue };
        if let Some(brief) = state.agent(&work.agent).brief() {
            let _ = write!(text, "{} has it, with this brief:\n{brief}", work.agent);
        }
        if let Progress::Shown(result) = &work.progress
            && !is_kept(result)
        {
            preface.push(result.clone());
        }
    }
    preface.insert(0, text.into());
    preface
}
