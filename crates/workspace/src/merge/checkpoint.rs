//! Lets tests interrupt a merge.

#[cfg(test)]
use std::cell::RefCell;

#[cfg(test)]
thread_local! {
    pub(super) static AT_CHECKPOINT: RefCell<Box<dyn FnMut()>> = RefCell::new(Box::new(|| ()));
}

/// A point at which tests stop a merge, as `kill -9` would, or change files under it.
pub(super) fn checkpoint() {
    #[cfg(test)]
    AT_CHECKPOINT.with_borrow_mut(|hook| hook());
}
