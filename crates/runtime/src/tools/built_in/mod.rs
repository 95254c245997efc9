//! The built-in tools. To add one, give it a file here and a line in [`chosen`].

mod chat_history;
mod edit;
mod goals;
mod handles;
mod handoff;
mod outside;
mod read;
mod search;
mod send_file;
pub(crate) mod shell;
pub(crate) mod sub_agents;
mod target;
mod write;

use std::sync::Arc;

use super::Tool;

/// What the front end can do for tools.
pub(crate) struct Abilities {
    pub can_send_files: bool,
    pub can_ask_approval: bool,
}

/// A group of depute's own tools.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BuiltIn {
    /// `read`, `grep` and `glob`.
    ReadFiles,
    /// `write` and `edit`.
    WriteFiles,
    /// `shell`, which runs commands in the sandbox.
    Shell,
    /// `subagent`, `goal`, `delegate`, `review` and `steer`.
    Delegation,
    /// `chat_history`, which searches all of the user's sessions.
    History,
    /// `web_fetch`, and `web_search` if an engine is configured.
    #[cfg(feature = "web")]
    Web,
}

impl BuiltIn {
    /// Every group.
    pub const ALL: &[Self] = &[
        Self::ReadFiles,
        Self::WriteFiles,
        Self::Shell,
        Self::Delegation,
        Self::History,
        #[cfg(feature = "web")]
        Self::Web,
    ];
}

/// The tools of these `groups`, and those of none, in the order in which they are offered.
pub(crate) fn chosen(groups: &[BuiltIn], abilities: &Abilities) -> Vec<Arc<dyn Tool>> {
    use BuiltIn::{Delegation, History, ReadFiles, Shell, WriteFiles};
    let all: [(Option<BuiltIn>, Arc<dyn Tool>); _] = [
        (Some(ReadFiles), Arc::new(read::read())),
        (Some(ReadFiles), Arc::new(search::grep())),
        (Some(ReadFiles), Arc::new(search::glob())),
        (Some(History), Arc::new(chat_history::chat_history())),
        (Some(WriteFiles), Arc::new(write::write())),
        (Some(WriteFiles), Arc::new(edit::Edit::new())),
        (
            Some(Shell),
            Arc::new(shell::Shell::for_leads(abilities.can_ask_approval)),
        ),
        (Some(Shell), Arc::new(shell::Shell::for_sub_agents())),
        (
            None,
            Arc::new(send_file::send_file(abilities.can_send_files)),
        ),
        (Some(Delegation), Arc::new(sub_agents::subagent())),
        (Some(Delegation), Arc::new(goals::goal())),
        (Some(Delegation), Arc::new(sub_agents::delegate())),
        (Some(Delegation), Arc::new(goals::review())),
        (Some(Delegation), Arc::new(goals::steer())),
        (None, Arc::new(handoff::handoff())),
    ];
    all.into_iter()
        .filter(|(group, _)| group.is_none_or(|group| groups.contains(&group)))
        .map(|(_, tool)| tool)
        .collect()
}
