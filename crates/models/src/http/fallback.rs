//! An OpenAI model at another host, which may speak Responses, Chat Completions or both.
//!
//! Recent GPT models take tools only in Responses, and most other servers have only Chat. The server's refusal says
//! which it is, and the other format is then tried within the same attempt.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::model::{HttpModel, Rejection};
use crate::{Completion, Encoded, ErrorKind, Model, ModelError, ModelInfo, Request, model::OnText};

pub(crate) struct Fallback {
    responses: HttpModel,
    chat: HttpModel,
    uses_responses: AtomicBool,
    /// Whether a reply has ever come in Responses. From then on, a failure there is not about the format.
    responses_works: AtomicBool,
}

impl Fallback {
    pub fn new(responses: HttpModel, chat: HttpModel, uses_responses: bool) -> Self {
        Self {
            responses,
            chat,
            uses_responses: uses_responses.into(),
            responses_works: false.into(),
        }
    }

    async fn chat_first(
        &self,
        mut request: Request<'_>,
        on_text: &mut OnText<'_>,
    ) -> Result<Completion, Rejection> {
        match self.chat.attempt(request.reborrow(), on_text).await {
            Err(rejection) if asks_for_responses(&rejection) => {
                let outcome = Box::pin(self.ask_responses(request, on_text)).await;
                if outcome.as_ref().is_err_and(is_missing) {
                    return Err(rejection);
                }
                self.uses_responses.store(true, Relaxed);
                outcome
            }
            outcome => outcome,
        }
    }

    async fn responses_first(
        &self,
        mut request: Request<'_>,
        on_text: &mut OnText<'_>,
    ) -> Result<Completion, Rejection> {
        let rejection = match self.ask_responses(request.reborrow(), on_text).await {
            Err(rejection) if !self.responses_works.load(Relaxed) => rejection,
            outcome => return outcome,
        };
        if is_missing(&rejection) {
            self.uses_responses.store(false, Relaxed);
            return self.chat.attempt(request, on_text).await;
        }
        if !may_be_missing(&rejection) {
            return Err(rejection);
        }
        // Chat is tried with a new buffer. If it fails too, the old buffer still has what was learned from the refusal.
        let mut encoded = Encoded::default();
        let trial = Request {
            encoded: &mut encoded,
            ..request.reborrow()
        };
        let completion = self
            .chat
            .attempt(trial, on_text)
            .await
            .map_err(|_| rejection)?;
        self.uses_responses.store(false, Relaxed);
        *request.encoded = encoded;
        Ok(completion)
    }

    async fn ask_responses(
        &self,
        request: Request<'_>,
        on_text: &mut OnText<'_>,
    ) -> Result<Completion, Rejection> {
        self.responses
            .attempt(request, on_text)
            .await
            .inspect(|_| self.responses_works.store(true, Relaxed))
    }
}

impl Model for Fallback {
    fn info(&self) -> ModelInfo {
        self.chat.info()
    }

    async fn complete(
        &self,
        request: Request<'_>,
        mut on_text: impl FnMut(&str) + Send,
    ) -> Result<Completion, ModelError> {
        let outcome = match self.uses_responses.load(Relaxed) {
            true => self.responses_first(request, &mut on_text).await,
            false => self.chat_first(request, &mut on_text).await,
        };
        outcome.map_err(|rejection| rejection.error)
    }
}

fn asks_for_responses(rejection: &Rejection) -> bool {
    let words = rejection.error.message.to_lowercase();
    rejection.status.is_some()
        && ["/responses", "responses api"]
            .iter()
            .any(|sign| words.contains(sign))
}

fn is_missing(rejection: &Rejection) -> bool {
    matches!(rejection.status, Some(404 | 405 | 501))
}

/// Some gateways answer a path that they do not know as a bad request, a bad key or a fault of their own.
fn may_be_missing(rejection: &Rejection) -> bool {
    matches!(rejection.status, Some(400..=403 | 415 | 422 | 500))
        && matches!(
            rejection.error.kind,
            ErrorKind::Invalid | ErrorKind::Auth | ErrorKind::Transient
        )
}
