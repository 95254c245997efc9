//! A handle that holds a model of any type.

use std::sync::Arc;

use futures_util::future::BoxFuture;

use crate::{Completion, Model, ModelError, ModelInfo, Request, model::OnText};

/// A [`Model`] of any type. It is cheap to clone, and its clones share the model.
#[derive(Clone)]
pub struct AnyModel(Arc<WithInfo<dyn BoxedModel>>);

struct WithInfo<M: ?Sized> {
    info: ModelInfo,
    model: M,
}

impl AnyModel {
    /// Takes `model`, and reads its [`info`](Model::info).
    pub fn new(model: impl Model) -> Self {
        let info = model.info();
        Self(Arc::new(WithInfo { info, model }))
    }

    /// The model's name and limits.
    pub fn info(&self) -> &ModelInfo {
        &self.0.info
    }

    /// Makes one attempt at a reply, as [`Model::complete`] does.
    pub fn complete<'a>(
        &'a self,
        request: Request<'a>,
        on_text: &'a mut (dyn FnMut(&str) + Send),
    ) -> impl Future<Output = Result<Completion, ModelError>> + Send {
        self.0.model.complete_boxed(request, on_text)
    }
}

/// [`Model`] with a boxed future, because a trait with an `async fn` cannot be used with `dyn`.
trait BoxedModel: Send + Sync {
    fn complete_boxed<'a>(
        &'a self,
        request: Request<'a>,
        on_text: &'a mut OnText<'_>,
    ) -> BoxFuture<'a, Result<Completion, ModelError>>;
}

impl<M: Model> BoxedModel for M {
    fn complete_boxed<'a>(
        &'a self,
        request: Request<'a>,
        on_text: &'a mut OnText<'_>,
    ) -> BoxFuture<'a, Result<Completion, ModelError>> {
        Box::pin(self.complete(request, on_text))
    }
}
