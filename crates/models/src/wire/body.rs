//! Writes the body of a request. Only the messages that are new since the last request are encoded.

use std::{
    convert::Infallible,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll},
};

use bytes::Bytes;
use depute_core::message::Message;
use http_body::{Frame, SizeHint};

use super::{
    dialect::Dialect,
    json::Json,
    writer::{CallResult, Writer},
};
use crate::{
    Request,
    encoded::{Encoded, Role},
    quirks::Quirk,
};

impl Dialect {
    /// Encodes what is new in `request`, and returns a body that shares the rest.
    pub fn body(&self, request: &mut Request<'_>) -> reqwest::Body {
        self.extend(request);
        let mut tail = Vec::with_capacity(256);
        let mut out = Json(&mut tail);
        out.raw("]").raw(self.options(request));
        self.wire.tail(&mut out, &self.model, request);
        out.raw("}");
        let [head, bytes] = [&request.encoded.head, &request.encoded.bytes]
            .map(|part| Bytes::from_owner(SharedBytes(part.clone())));
        reqwest::Body::wrap(Body([head, bytes, tail.into()]))
    }

    fn extend(&self, request: &mut Request<'_>) {
        let encoded = &mut *request.encoded;
        // This quirk affects only replies, so a change in it must not make us encode the history again.
        let quirks = self.quirks.lock().without(Quirk::PrefilledThink);
        if encoded.dialect_id != self.dialect_id
            || encoded.quirks != quirks
            || encoded.messages > request.messages.len()
        {
            *encoded = Encoded::new(self.dialect_id, quirks);
        } else if encoded.messages == request.messages.len() && !encoded.bytes.is_empty() {
            return;
        }
        // This copies only if an abandoned request is still being sent.
        let mut bytes = Arc::unwrap_or_clone(std::mem::take(&mut encoded.bytes));
        if bytes.is_empty() {
            let mut out = self.writer(&mut bytes, encoded);
            out.raw(r#"{"model":"#).value(&self.model.name).raw(",");
            self.wire.head(&mut out, request.prefix);
            let last = bytes.split_off(bytes.len() - 1);
            encoded.head = self.heads.share(std::mem::replace(&mut bytes, last));
        }
        let is_result = |message: &Message| matches!(message, Message::Result { .. });
        for group in
            request.messages[encoded.messages..].chunk_by(|a, b| is_result(a) && is_result(b))
        {
            self.write_group(&mut bytes, encoded, group);
            encoded.messages += group.len();
        }
        // Spare capacity could waste up to half of every history in memory. A long history keeps some, because
        // copying it on every call would be slow.
        let spare = if bytes.len() < 32 << 10 {
            0
        } else {
            bytes.len() / 2
        };
        bytes.shrink_to(bytes.len() + spare);
        encoded.bytes = Arc::new(bytes);
    }

    /// Writes one message, or all the results of one reply.
    fn write_group(&self, bytes: &mut Vec<u8>, encoded: &mut Encoded, group: &[Message]) {
        let takes_images = self.model.config.images != Some(false);
        match &group[0] {
            Message::User(content) => {
                let content = encoded.prepare_content(content, takes_images);
                self.wire.user(&mut self.writer(bytes, encoded), &content);
                encoded.last_role = Some(Role::User);
            }
            Message::Assistant(reply) if reply.calls.is_empty() && reply.text.trim().is_empty() => {
            }
            Message::Assistant(reply) => {
                encoded
                    .ids
                    .assign(reply, encoded.quirks, |id| self.wire.takes_id(id));
                self.wire.assistant(&mut self.writer(bytes, encoded), reply);
                encoded.last_role = Some(Role::Assistant);
            }
            Message::Result { .. } => {
                let results = group.iter().filter_map(|message| match message {
                    Message::Result {
                        call_id,
                        content,
                        failed,
                    } => Some(CallResult {
                        call_id,
                        content: encoded.prepare_content(content, takes_images),
                        failed: *failed,
                    }),
                    _ => None,
                });
                let results: Vec<_> = results.collect();
                self.wire
                    .results(&mut self.writer(bytes, encoded), &results);
                encoded.last_role = Some(Role::Tool);
            }
        }
    }

    fn writer<'a>(&'a self, bytes: &'a mut Vec<u8>, encoded: &'a Encoded) -> Writer<'a> {
        Writer::new(bytes, encoded, &self.model)
    }
}

struct SharedBytes(Arc<Vec<u8>>);

impl AsRef<[u8]> for SharedBytes {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

/// The head, the history and the tail, with their length known so that the request is not chunked.
struct Body([Bytes; 3]);

impl http_body::Body for Body {
    type Data = Bytes;
    type Error = Infallible;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        _: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Infallible>>> {
        let next = self.0.iter_mut().find(|part| !part.is_empty());
        Poll::Ready(next.map(|part| Ok(Frame::data(std::mem::take(part)))))
    }

    fn is_end_stream(&self) -> bool {
        self.0.iter().all(Bytes::is_empty)
    }

    fn size_hint(&self) -> SizeHint {
        SizeHint::with_exact(self.0.iter().map(|part| part.len() as u64).sum())
    }
}
