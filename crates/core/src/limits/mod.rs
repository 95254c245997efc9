//! Who may call a model now, and when a failed call is tried again.
//!
//! A call needs room in three places at once: its user's lane, its key, and the limit learned for that key and model.
//! It holds none of them while it waits. Time is passed in, as the duration since any fixed moment.

mod breaker;
mod call;
mod lane;
mod limiter;
mod quota;
mod retry;
mod route;
mod target;
mod window;

pub use call::{Admission, AttemptResult, Call};
pub use lane::{LaneFigures, Priority};
pub use limiter::Limiter;
pub use quota::{Allowance, RateHints};
pub use retry::{Failure, LONGEST_WAIT, Verdict};
pub use route::ProviderFigures;
pub use target::{LaneId, Target, Ticket};
