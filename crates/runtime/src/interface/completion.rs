//! One model call with no agent around it.

use std::time::Duration;

use depute_core::message::{Message, Prefix, Usage};
use depute_models::{Encoded, Request};
use depute_text::text;

use crate::{
    Error, MAX_MESSAGE_BYTES, Result, User,
    services::{
        gateway::{Priority, Terms},
        tenant::worded_for,
    },
    support::clock,
};

impl User {
    /// Has their model answer `text` once, with no tool and no session. The call waits for their limit on calls in
    /// flight, and counts against their daily allowance.
    pub async fn complete(&self, system: &str, text: &str) -> Result<(String, Usage)> {
        if system.len() + text.len() > MAX_MESSAGE_BYTES {
            return Err(Error::TooLarge(text!(
                "session-prompt-too-large",
                bytes = MAX_MESSAGE_BYTES
            )));
        }
        let runtime = &self.runtime;
        let day = clock::today();
        let tenant = runtime.engine.tenants.get(&self.name).await?;
        let choice = tenant
            .choose(None)
            .map_err(|problem| Error::Config(worded_for(&self.name, &problem)))?;
        let allowance = choice.daily_allowance();
        if let Some(allowance) =
            allowance.filter(|allowance| tenant.count_tokens(&day, 0) >= *allowance)
        {
            return Err(Error::Refused(text!(
                "model-allowance-spent",
                limit = allowance
            )));
        }
        let prefix = Prefix {
            system: system.into(),
            tools: Vec::new(),
        };
        let messages = [Message::User(text.to_owned().into())];
        let mut encoded = Encoded::default();
        let mut request = Request::new(&prefix, &messages, &mut encoded);
        request.thinking = choice.profile.settings.thinking_mode;
        // A lead's call goes first, and nothing here is worth waiting out an outage for.
        let until = tenant.until_model_changes(&choice.profile);
        let terms = Terms {
            priority: Priority::SubAgent,
            timeout: Duration::ZERO,
            until,
        };
        let called = choice
            .lane
            .call(terms, &choice.model, request, &mut |_| {})
            .await;
        let called = called.ok_or_else(|| Error::Failed(text!("model-changed")))?;
        let completion =
            called.map_err(|error| Error::Failed(worded_for(&self.name, &error.message)))?;
        if allowance.is_some() {
            tenant.count_tokens(&day, completion.usage.tokens());
            runtime
                .store()
                .add_tokens(&self.name, &day, completion.usage.tokens())
                .await?;
        }
        Ok((completion.reply.text, completion.usage))
    }
}
