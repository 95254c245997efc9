//! Messages that wait in the lead's inbox for the output of their command lines.

use super::State;
use crate::{calls::DueCommandLines, event::CommandLine, id::AgentId};

impl State {
    /// The command lines that must run before this agent reads its inbox.
    pub fn command_lines_due(&self, id: &AgentId) -> Option<&DueCommandLines> {
        self.command_lines.front().filter(|_| id.is_lead())
    }

    pub(super) fn queue_command_lines(&mut self, lines: &[CommandLine], seq: u64) {
        if !lines.is_empty() {
            self.command_lines.push_back(DueCommandLines {
                lines: lines.to_vec(),
                is_started: false,
                seq,
            });
        }
    }

    pub(super) fn start_command_lines(&mut self) {
        if let Some(due) = self.command_lines.front_mut() {
            due.is_started = true;
        }
    }

    pub(super) fn end_command_lines(&mut self, outputs: &[String]) {
        let Some(due) = self.command_lines.pop_front_if(|due| due.is_started) else {
            return;
        };
        let inbox = &mut self.agent_mut(&AgentId::lead()).inbox;
        if let Some(message) = inbox.iter_mut().find(|item| item.seq == due.seq) {
            let mut text = message.content.text.to_string();
            for (line, output) in due.lines.iter().zip(outputs).rev() {
                text.insert_str(text.floor_char_boundary(line.at), output);
            }
            message.content.text = text.into();
        }
    }
}
