//! What a system message says about the machine, the checkout and the sandbox.

use std::{fmt::Write, path::PathBuf};

/// What holds for all the agents of a runtime.
pub(crate) struct Environment {
    pub is_sandboxed: bool,
    pub has_network: bool,
    /// Further folders that tools and commands may read.
    pub readable: Vec<PathBuf>,
}

impl Environment {
    /// Lines for an agent that has commands, or else only file tools.
    pub fn describe(&self, has_commands: bool) -> String {
        let mut text = String::new();
        for folder in &self.readable {
            let _ = writeln!(text, "Also readable: {}", folder.display());
        }
        if !has_commands {
            return text;
        }
        let _ = writeln!(
            text,
            "System: {} on {}",
            std::env::consts::OS,
            std::env::consts::ARCH
        );
        if !self.is_sandboxed {
            return text + "Commands run with no sandbox.\n";
        }
        let network = match self.has_network {
            true => "They can use the network.",
            false => "They have no network, so nothing can be downloaded or installed.",
        };
        text + "Commands run in a sandbox. They can write only to the workspace, and to a /tmp that is emptied after \
                each. They can read git but not change it. "
            + network
            + "\n"
    }
}
