//! Open WebUI's own requests to a model, such as for a chat's title. They quote what the user asked for, so an agent
//! would do it again. They get one model call with no tool and no session.

use axum::http::HeaderMap;
use depute::User;
use tokio::sync::mpsc;

use super::relay::Piece;
use crate::threads::History;

/// Marks a task whose wording is not known here. Open WebUI fills it in if it is given the value `{{TASK}}`.
const HEADER: &str = "depute-task";
const SYSTEM: &str = "Answer the message in the form that it asks for. You have no tools.";

/// How the prompts for a title, tags, follow-ups, search queries, an image, a completion and a summary begin.
const HEADING: &str = "### Task:";
/// In each of them, one of these lines comes before the quoted chat.
const BEFORE_CHAT: [&str; 2] = ["<chat_history>", "### Messages Being Compacted:"];
/// A user's own question about a document has the same heading, and this line before the quoted document.
const BEFORE_DOCUMENT: &str = "<context>";
/// How the prompts for an emoji and for merging several answers begin.
const OTHER_OPENINGS: [&str; 2] = [
    "Your task is to reflect the speaker's likely facial expression",
    "You have been provided with a set of responses",
];
/// What the system and the user's message hold when it chooses one of its tools, and when it reviews its memories.
const PAIRS: [(&str, &str); 2] = [
    (
        "Your task is to choose and return the correct tool",
        "Query: ",
    ),
    ("private memory reviewer", "Existing memories:"),
];

pub fn is_task(headers: &HeaderMap, history: &History) -> bool {
    let is_marked = headers.get(HEADER).is_some_and(|value| !value.is_empty());
    is_marked
        || (history.before.is_none()
            && is_known_prompt(history.instructions(), history.question().trim_start()))
}

/// With its default settings, Open WebUI gives no other sign of a task than its wording.
fn is_known_prompt(system: &str, text: &str) -> bool {
    // What is quoted may hold any line, so only the first of these counts.
    let first_mark = text
        .lines()
        .map(str::trim)
        .find(|line| BEFORE_CHAT.contains(line) || *line == BEFORE_DOCUMENT);
    (text.starts_with(HEADING) && first_mark.is_some_and(|line| line != BEFORE_DOCUMENT))
        || OTHER_OPENINGS
            .iter()
            .any(|opening| text.starts_with(opening))
        || PAIRS
            .iter()
            .any(|(in_system, in_text)| system.contains(in_system) && text.contains(in_text))
}

/// Dropping the receiver ends the call.
pub fn start(user: User, history: &History) -> mpsc::Receiver<Piece> {
    let system = format!("{SYSTEM}\n\n{}", history.instructions());
    let text = history.question();
    let (pieces, receiver) = mpsc::channel(1);
    tokio::spawn(async move {
        let answer = tokio::select! {
            answer = user.complete(system.trim_end(), &text) => answer,
            () = pieces.closed() => return,
        };
        let end = match answer {
            Ok((text, usage)) => {
                let _ = pieces.send(Piece::Text(text)).await;
                Ok(usage)
            }
            Err(error) => Err(error.into()),
        };
        let _ = pieces.send(Piece::End(end)).await;
    });
    receiver
}
