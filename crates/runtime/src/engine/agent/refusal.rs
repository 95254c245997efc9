//! Getting past a history that the provider refuses, which would otherwise fail every later message too.

use std::sync::Arc;

use depute_core::{
    compaction,
    event::{Event, Withdrawal},
    history,
    message::{Message, Prefix, Usage},
    withdrawal::{self, Part},
};
use depute_models::{Encoded, ErrorKind, ModelError, Request};
use depute_text::{Text, text};

use super::{
    model_call::{Purpose, call_model},
    worker::{Halt, Stepped, Worker},
};
use crate::services::profile::Choice;

/// Refusals in a row before the run fails.
const MAX_REFUSALS: u32 = 5;
/// Requests in one search for what was refused.
const MAX_PROBES: u32 = 64;
/// Refused parts that a notice names.
const MAX_NAMED: usize = 5;
const LEFT_OUT_LINE: &str = "[A line is left out here, because the model's provider refused it.]";

impl Worker<'_> {
    /// Changes the history so that the next request can work, or fails the run if the history is not to blame.
    pub(super) async fn recover(&mut self, choice: &Choice, error: ModelError) -> Stepped {
        let (history, failed_at, prefix) = self.tree.read(|state| {
            let agent = state.agent(self.id);
            (
                agent.history.clone(),
                agent.failed_at,
                agent.setup.as_ref().map(|setup| setup.prefix.clone()),
            )
        });
        let earlier_refusals = self.conversation.refusals;
        self.conversation.refusals += 1;
        // A refusal with no known cause is first shown to the user, who may see that a setting is wrong.
        let is_first_of_unknown_cause = error.kind == ErrorKind::Invalid && failed_at.is_none();
        if is_first_of_unknown_cause || earlier_refusals >= MAX_REFUSALS {
            return Err(error.message.clone().into());
        }

        let prefix = prefix.unwrap_or_default();
        let mut search = Search {
            worker: self,
            choice,
            prefix,
            usage: Usage::default(),
            probes: 0,
        };
        if !search.accepts(&history, &[]).await? {
            return self.renew_instructions(choice, &search.prefix, &error);
        }
        let suspects = |messages| {
            let mut parts = withdrawal::parts(&history, messages);
            parts.retain(|part| error.kind != ErrorKind::Image || part.image.is_some());
            parts
        };
        let first_new = history::first_unaccepted(&history);
        let mut refused = search
            .refused(&history, &suspects(first_new..history.len()))
            .await?;
        if refused.is_empty() && earlier_refusals == 0 {
            refused = search.refused(&history, &suspects(0..first_new)).await?;
        }
        let usage = search.usage;

        // No part is refused by itself. The first time, that may be chance; after that, it is the parts together.
        if refused.is_empty() && earlier_refusals > 0 {
            if error.kind == ErrorKind::Image {
                refused = suspects(0..history.len());
                refused.truncate(refused.len().div_ceil(2));
            } else if let Some(length) = failed_at {
                self.record(Event::retrying_now(error.message.clone(), Some(usage)));
                return self.summarize_first(choice, length).await;
            } else {
                refused = suspects(first_new..history.len());
            }
        }
        if refused.is_empty() {
            self.record(Event::retrying_now(error.message.clone(), Some(usage)));
            return Ok(());
        }
        let mut parts: Vec<Withdrawal> = self.tree.read(|state| {
            refused
                .iter()
                .map(|part| withdrawal::describe(state, &history, *part))
                .collect()
        });
        // A summary is all that is left of the earlier conversation, so it loses no more than it must.
        for part in parts
            .iter_mut()
            .filter(|part| compaction::is_summary(&history[part.message]))
        {
            if let Some(rest) = search.without_refused_lines(&history[part.message]).await? {
                part.note = rest.into();
            }
        }
        let names = refused
            .iter()
            .take(MAX_NAMED)
            .map(|part| withdrawal::name(&history, *part));
        let notice = Text::from_lines([error.message.clone()].into_iter().chain(names));
        self.withdraw(
            Event::Withdrawn {
                parts,
                error: notice,
                usage: search.usage,
            },
            &error,
        )
    }

    /// The request is refused with no history at all. The user may have changed the instructions since they were set.
    fn renew_instructions(&self, choice: &Choice, refused: &Prefix, error: &ModelError) -> Stepped {
        match error.kind {
            ErrorKind::Filtered if self.fresh_prefix()?.1.system != refused.system => {
                self.choose_prefix(choice)?;
                Ok(())
            }
            ErrorKind::Filtered => Err(Halt::Failed(text!(
                "run-instructions-refused",
                cause = error.message
            ))),
            _ => Err(error.message.clone().into()),
        }
    }

    fn withdraw(&self, withdrawn: Event, error: &ModelError) -> Stepped {
        let had_task = self.tree.decide(|state| {
            (
                vec![(self.id.clone(), withdrawn)],
                !state.agent(self.id).instructions.is_empty(),
            )
        });
        let has_nothing_to_do = self.tree.read(|state| {
            state.agent(self.id).instructions.is_empty()
                && state.live_run(self.id).is_some_and(|run| run.steps == 0)
        });
        match had_task && has_nothing_to_do {
            true => Err(Halt::Failed(text!(
                "run-message-refused",
                cause = error.message
            ))),
            false => Ok(()),
        }
    }
}

/// Sends parts of a history by themselves, to see which the provider refuses.
struct Search<'a> {
    worker: &'a Worker<'a>,
    choice: &'a Choice,
    prefix: Arc<Prefix>,
    usage: Usage,
    probes: u32,
}

impl Search<'_> {
    /// The parts that are refused by themselves, in order. It halves each group that is refused.
    async fn refused(&mut self, history: &[Message], parts: &[Part]) -> Stepped<Vec<Part>> {
        let mut refused = Vec::new();
        let mut groups = vec![parts];
        while let Some(group) = groups.pop().filter(|_| self.probes < MAX_PROBES) {
            if group.is_empty() || self.accepts(history, group).await? {
                continue;
            }
            if let [part] = group {
                refused.push(*part);
            } else {
                let (older, newer) = group.split_at(group.len() / 2);
                groups.extend([newer, older]);
            }
        }
        Ok(refused)
    }

    /// A message's text without the lines that are refused by themselves, if any is.
    async fn without_refused_lines(&mut self, message: &Message) -> Stepped<Option<String>> {
        let text = withdrawal::words(message);
        let mut lines: Vec<&str> = text.lines().collect();
        let messages: Vec<_> = lines
            .iter()
            .map(|line| Message::User(line.to_string().into()))
            .collect();
        let refused = self
            .refused(&messages, &withdrawal::parts(&messages, 0..messages.len()))
            .await?;
        refused
            .iter()
            .for_each(|part| lines[part.message] = LEFT_OUT_LINE);
        Ok((!refused.is_empty()).then(|| lines.join("\n")))
    }

    async fn accepts(&mut self, history: &[Message], parts: &[Part]) -> Stepped<bool> {
        self.probes += 1;
        let messages = [withdrawal::sample(history, parts)];
        let mut encoded = Encoded::default();
        let mut request = Request::new(&self.prefix, &messages, &mut encoded);
        request.thinking = self.choice.profile.settings.thinking_mode;
        match call_model(
            self.worker.tree,
            self.worker.id,
            self.choice,
            request,
            Purpose::Preparation,
        )
        .await?
        {
            Ok((completion, _)) => {
                self.usage += completion.usage;
                Ok(true)
            }
            Err(error) if error.kind.is_refusal() || error.kind == ErrorKind::Overflow => Ok(false),
            Err(error) => Err(error.message.clone().into()),
        }
    }
}
