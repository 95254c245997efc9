//! The built-in tools. To add one, give it a file here and a line in [`all`].

mod chat_history;
mod edit;
mod goals;
mod handles;
mod handoff;
mod read;
mod search;
mod send_file;
pub(crate) mod shell;
pub(crate) mod sub_agents;
mod write;

use std::sync::Arc;

use super::Tool;

/// What the front end can do for tools.
pub(crate) struct Abilities {
    pub can_send_files: bool,
    pub can_ask_approval: bool,
}

/// In the order in which they are offered.
pub(crate) fn all(abilities: &Abilities) -> Vec<Arc<dyn Tool>> {
    vec![
        Arc::new(read::read()),
        Arc::new(search::grep()),
        Arc::new(search::glob()),
        Arc::new(chat_history::chat_history()),
        Arc::new(write::write()),
        Arc::new(edit::Edit::new()),
        Arc::new(shell::Shell::for_leads(abilities.can_ask_approval)),
        Arc::new(shell::Shell::for_sub_agents()),
        Arc::new(send_file::send_file(abilities.can_send_files)),
        Arc::new(sub_agents::subagent()),
        Arc::new(goals::goal()),
        Arc::new(sub_agents::delegate()),
        Arc::new(goals::review()),
        Arc::new(goals::steer()),
        Arc::new(handoff::handoff()),
    ]
}
