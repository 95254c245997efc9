//! Trouble with the model that a person must hear of at once, in the same words in every front end.

use depute_core::{
    event::{Entry, Event},
    id::AgentId,
    settings::Language,
};
use depute_text::{Text, text};

/// Something that a person must hear of, even while other work goes on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Notice {
    /// The lead's run failed, or the budget is spent.
    Failed {
        /// The cause.
        error: Text,
    },
    /// A model is down, and the work waits for it.
    Outage {
        /// Its latest error.
        error: Text,
        /// How much longer it is waited for.
        minutes: u64,
    },
    /// The provider refused a part of a conversation, which is no longer sent.
    Withdrawn {
        /// Its refusal.
        error: Text,
    },
}

impl Notice {
    /// What to tell the person.
    pub fn text(&self, language: Language) -> String {
        let text = match self {
            Self::Failed { error } => error.clone(),
            Self::Outage { error, minutes } => text!("run-outage", error, minutes),
            Self::Withdrawn { error } => {
                text!("run-withdrawn", error)
            }
        };
        text.translate(language)
    }
}

/// Picks the notices out of a journal, so that each is told once.
#[derive(Default)]
pub struct Notices {
    /// The latest failure, until the lead has got past it or the user tries again.
    failure: Option<Text>,
    /// The agent whose wait for an outage has been told.
    waiting: Option<AgentId>,
}

impl Notices {
    /// Takes in the next entry.
    pub fn take(&mut self, entry: &Entry) -> Option<Notice> {
        let Entry { agent, event, .. } = entry;
        if matches!(event, Event::Replied { .. } | Event::RunEnded { .. }) {
            self.waiting.take_if(|waiting| waiting == agent);
        }
        match event {
            Event::UserSaid { .. } | Event::Resumed | Event::CompactionAsked => self.failure = None,
            Event::Replied { .. } if agent.is_lead() => self.failure = None,
            Event::Retrying {
                error,
                outage_left_ms: Some(left),
                ..
            } if self.waiting.is_none() => {
                self.waiting = Some(agent.clone());
                return Some(Notice::Outage {
                    error: error.clone(),
                    minutes: left.div_ceil(60_000),
                });
            }
            Event::Withdrawn { error, .. } => {
                return Some(Notice::Withdrawn {
                    error: error.clone(),
                });
            }
            _ => {}
        }
        let error = entry
            .failure()
            .filter(|error| self.failure.as_ref() != Some(error))?
            .clone();
        self.failure = Some(error.clone());
        Some(Notice::Failed { error })
    }
}
