//! The stream of a session's updates.

use std::{
    future::poll_fn,
    pin::Pin,
    task::{Context, Poll, ready},
};

use depute_core::view::View;
use futures_util::{
    Stream, StreamExt,
    stream::{self, BoxStream},
};

use super::{projection::Projection, reader::Reader, update::Update};
use crate::{Detail, Result, engine::journal::Published, support::clock};

/// A session's view, and a [`Stream`] of its updates. A slow reader holds up nobody, and misses only what is not stored.
///
/// The stream ends, after an error, once the session is deleted or the runtime shut down.
pub struct Feed {
    published: BoxStream<'static, Result<Published>>,
    projection: Projection,
    /// The position after which updates are passed on.
    after: u64,
    detail: Detail,
    has_failed: bool,
}

impl Feed {
    /// `reader` must pass on everything after the projection's position.
    pub(crate) fn new(reader: Reader, projection: Projection, after: u64, detail: Detail) -> Self {
        let next = async |mut reader: Reader| Some((reader.next().await, reader));
        Self {
            published: stream::unfold(reader, next).boxed(),
            projection,
            after,
            detail,
            has_failed: false,
        }
    }

    /// What a person sees of the session, as of the latest update.
    pub fn view(&self) -> &View {
        self.projection.projector.view()
    }

    /// Waits for the next update, as the stream does. Dropping the future loses nothing.
    pub async fn recv(&mut self) -> Result<Update> {
        poll_fn(|context| self.poll_recv(context)).await
    }

    fn poll_recv(&mut self, context: &mut Context<'_>) -> Poll<Result<Update>> {
        loop {
            let published = ready!(self.published.poll_next_unpin(context));
            let published = published.expect("a reader never ends")?;
            let (view, is_after_start) = match &published {
                Published::Entry(entry) => (self.projection.apply(entry), entry.seq > self.after),
                Published::Signal(signal) => {
                    (self.projection.projector.signal(signal, clock::now()), true)
                }
            };
            if is_after_start && self.detail.shows(&published) {
                return Poll::Ready(Ok(Update { view, published }));
            }
        }
    }
}

impl Stream for Feed {
    type Item = Result<Update>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        if self.has_failed {
            return Poll::Ready(None);
        }
        let update = ready!(self.poll_recv(context));
        self.has_failed = update.is_err();
        Poll::Ready(Some(update))
    }
}
