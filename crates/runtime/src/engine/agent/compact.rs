//! Keeping a history within its context.

use depute_core::{
    compaction,
    event::Event,
    message::{Message, Prefix, Usage},
    settings::ContextMode,
    text::{self, BYTES_PER_TOKEN},
};
use depute_models::{Encoded, ErrorKind, ModelError, Request};
use depute_text::{Text, text};

use super::{
    model_call::{Purpose, call_model},
    worker::{Stepped, Worker},
};
use crate::services::profile::Choice;

const SUMMARIZE: &str = include_str!("../../../prompts/summarize.md");
/// The part of the context, in percent, at which a history is compacted. The rest is for the reply.
const FULL: u64 = 80;
/// Compactions in a row, each to half the size, before an overflow fails the run.
const MAX_COMPACTIONS: u32 = 3;
const MAX_SUMMARY_ATTEMPTS: u32 = 3;

impl Worker<'_> {
    /// Whether the history must be compacted before the next request.
    pub(super) fn is_crowded(&self, choice: &Choice) -> Result<bool, Text> {
        let tokens = self.tree.read(|state| state.agent(self.id).tokens());
        let limit = choice.max_context();
        let may_compact = choice.profile.settings.context_mode != ContextMode::Off;
        match self.conversation.compactions {
            0 if may_compact => Ok(tokens > limit * FULL / 100 && tokens > self.bounds(limit).1),
            _ if tokens <= limit => Ok(false),
            done if may_compact && done < MAX_COMPACTIONS => Ok(true),
            _ => Err(too_long(
                text!("run-over-context", tokens, limit),
                may_compact,
            )),
        }
    }

    /// The tokens that no compaction can free, and those at which the context is full. Where the former take most of
    /// it, the history still gets half of the rest, or every step would need a compaction.
    fn bounds(&self, limit: u64) -> (u64, u64) {
        let pinned =
            (self.tree.read(|state| compaction::pinned(state, self.id)) / BYTES_PER_TOKEN) as u64;
        let pinned = pinned.min(limit);
        (pinned, pinned.midpoint(limit).max(limit * FULL / 100))
    }

    /// Compacts, because the history is nearly full or because the provider reported an `overflow`.
    pub(super) async fn make_room(
        &mut self,
        choice: &Choice,
        overflow: Option<ModelError>,
    ) -> Stepped {
        let may_compact = choice.profile.settings.context_mode != ContextMode::Off;
        let mut room = choice.allowance(1);
        if let Some(overflow) = overflow {
            if !may_compact || self.conversation.compactions >= MAX_COMPACTIONS {
                return Err(too_long(overflow.message, may_compact).into());
            }
            // The provider's context is smaller than was thought, and smaller than this request.
            room = room.min(self.history_bytes());
        }
        self.compact(choice, room >> self.conversation.compactions)
            .await
    }

    pub(super) async fn compact_on_request(&mut self) -> Stepped {
        let choice = self.choose_model()?;
        self.compact(
            &choice,
            choice.allowance(1).min(self.history_bytes().max(16 << 10)),
        )
        .await?;
        // Only the compactions that the context forces count towards their limit.
        self.conversation.compactions = 0;
        Ok(())
    }

    /// Puts a summary in the place of the first `count` messages, whose form or length the provider refuses.
    pub(super) async fn summarize_first(&self, choice: &Choice, count: usize) -> Stepped {
        if choice.profile.settings.context_mode == ContextMode::Off {
            return Err(too_long(text!("run-conversation-refused"), false).into());
        }
        let replaced = self.replace(choice, count, choice.allowance(1)).await?;
        replaced.map_err(|error| error.message.into())
    }

    fn history_bytes(&self) -> usize {
        self.tree.read(|state| state.agent(self.id).tokens()) as usize * BYTES_PER_TOKEN
    }

    /// Shortens the history to fit in `room` bytes. The latest messages stay, in up to three tenths of that.
    async fn compact(&mut self, choice: &Choice, room: usize) -> Stepped {
        let least_kept = 3 * self.summary_bytes(choice, room);
        let count = self.tree.read(|state| {
            let agent = state.agent(self.id);
            compaction::cut(
                agent,
                compaction::latest_exchange(agent).clamp(least_kept, room * 3 / 10),
            )
        });
        match self.replace(choice, count, room).await? {
            Ok(()) => self.conversation.compactions += 1,
            Err(error) if error.kind == ErrorKind::Filtered => {
                Box::pin(self.recover(choice, error)).await?
            }
            Err(error) => return Err(error.message.into()),
        }
        Ok(())
    }

    /// A summary may take a tenth of `room`. With the messages that stay, it fills half of the history's share at most.
    fn summary_bytes(&self, choice: &Choice, room: usize) -> usize {
        let (pinned, full) = self.bounds(choice.max_context());
        (room / 10).min((full - pinned) as usize * BYTES_PER_TOKEN / 8)
    }

    /// Replaces the first `count` messages with a summary. If there is none to be had, nothing changes.
    async fn replace(
        &self,
        choice: &Choice,
        count: usize,
        room: usize,
    ) -> Stepped<Result<(), ModelError>> {
        let older = self
            .tree
            .read(|state| state.agent(self.id).history[..count].to_vec());
        let summary_bytes = self.summary_bytes(choice, room);
        let (summary, usage) =
            if older.is_empty() || choice.profile.settings.context_mode == ContextMode::Trim {
                (compaction::transcript(&older, summary_bytes), None)
            } else {
                match self.summarize(choice, &older, room * 6 / 10).await? {
                    Ok((summary, usage)) => (
                        text::shorten(&summary, summary_bytes, None).into_owned(),
                        Some(usage),
                    ),
                    Err(error) => return Ok(Err(error)),
                }
            };
        self.tree.decide(|state| {
            let preface = if count == 0 {
                Vec::new()
            } else {
                compaction::preface(state, self.id, count, &summary)
            };
            (
                vec![(
                    self.id.clone(),
                    Event::Compacted {
                        dropped: count,
                        preface,
                        usage,
                    },
                )],
                (),
            )
        });
        Ok(Ok(()))
    }

    /// Asks for a summary of `messages`, of which the model is shown `bytes` at most.
    async fn summarize(
        &self,
        choice: &Choice,
        messages: &[Message],
        mut bytes: usize,
    ) -> Stepped<Result<(String, Usage), ModelError>> {
        let prefix = Prefix {
            system: SUMMARIZE.into(),
            tools: Vec::new(),
        };
        for attempt in 1..=MAX_SUMMARY_ATTEMPTS {
            let transcript = compaction::transcript(messages, bytes);
            let half = transcript.len() / 2;
            let messages = [Message::User(transcript.into())];
            let mut encoded = Encoded::default();
            let mut request = Request::new(&prefix, &messages, &mut encoded);
            request.thinking = choice.profile.settings.thinking_mode;
            match call_model(self.tree, self.id, choice, request, Purpose::Preparation).await? {
                Ok((completion, _))
                    if completion.truncated || completion.reply.text.trim().is_empty() =>
                {
                    let error = text!("run-bad-summary");
                    self.record(Event::retrying_now(error, Some(completion.usage)));
                }
                Ok((completion, _)) => return Ok(Ok((completion.reply.text, completion.usage))),
                Err(error) if attempt < MAX_SUMMARY_ATTEMPTS && self.may_be_too_long(&error) => {
                    bytes = half
                }
                Err(error) => return Ok(Err(error)),
            }
        }
        Err(text!("run-no-summary").into())
    }

    /// Some providers refuse a long request in words of their own. That is assumed only at the second failure.
    fn may_be_too_long(&self, error: &ModelError) -> bool {
        let has_failed_before = self
            .tree
            .read(|state| state.agent(self.id).failed_at.is_some());
        error.kind == ErrorKind::Overflow || (error.kind == ErrorKind::Invalid && has_failed_before)
    }
}

fn too_long(cause: Text, may_compact: bool) -> Text {
    match may_compact {
        true => {
            text!("run-cannot-shorten", cause)
        }
        false => text!("run-may-not-shorten", cause),
    }
}
