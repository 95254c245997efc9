//! Limits on how many requests of each kind one user may have open at once.

use std::{collections::HashMap, num::NonZeroUsize, sync::Arc};

use axum::body::Body;
use depute::{Text, User, text};
use futures_util::StreamExt;
use parking_lot::Mutex;

use crate::error::{ErrorCode, Failure, Result};

/// What is counted.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Limited {
    Requests,
    EventStreams,
    Uploads,
    LinkDownloads,
    LargeChatRequests,
}

impl Limited {
    fn refusal(self, limit: usize) -> Text {
        match self {
            Self::Requests => text!("http-too-many-requests", limit),
            Self::EventStreams => text!("http-too-many-streams", limit),
            Self::Uploads => text!("http-too-many-uploads", limit),
            Self::LinkDownloads => text!("http-too-many-downloads", limit),
            Self::LargeChatRequests => text!("http-too-many-large-chats", limit),
        }
    }
}

/// A user's name, and what is counted.
type Key = (String, Limited);

/// How many requests of each kind each user has open.
#[derive(Clone, Default)]
pub struct UserLimits(Arc<Mutex<HashMap<Key, usize>>>);

/// Counts as one open request until it is dropped.
pub struct Permit {
    limits: UserLimits,
    key: Key,
}

impl UserLimits {
    pub fn acquire(&self, user: &User, kind: Limited, limit: NonZeroUsize) -> Result<Permit> {
        let key = (user.name().to_owned(), kind);
        let mut counts = self.0.lock();
        let open = counts.entry(key.clone()).or_default();
        if *open >= limit.get() {
            return Err(Failure::new(ErrorCode::Busy, kind.refusal(limit.get())));
        }
        *open += 1;
        let limits = self.clone();
        Ok(Permit { limits, key })
    }
}

impl Permit {
    /// Keeps the permit until the body has been sent or abandoned.
    pub fn hold_for(self, body: Body) -> Body {
        Body::from_stream(body.into_data_stream().inspect(move |_| {
            let _held = &self;
        }))
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        if let Some(open) = self.limits.0.lock().get_mut(&self.key) {
            *open -= 1;
        }
    }
}
