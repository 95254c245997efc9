//! Shares the start of a request between the conversations that have the same system message and tools.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;

/// The heads that conversations are using, so that a thousand agents in one role hold their prompt and tools once.
#[derive(Default)]
pub(super) struct Heads(Mutex<Vec<Weak<Vec<u8>>>>);

impl Heads {
    pub fn share(&self, head: Vec<u8>) -> Arc<Vec<u8>> {
        let mut heads = self.0.lock();
        heads
            .iter()
            .rev()
            .filter_map(Weak::upgrade)
            .find(|known| **known == head)
            .unwrap_or_else(|| {
                let head = Arc::new(head);
                heads.retain(|known| known.strong_count() > 0);
                heads.push(Arc::downgrade(&head));
                head
            })
    }
}
