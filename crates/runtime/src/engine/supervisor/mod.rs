//! Which sessions this process owns, and the task that runs each. A session at rest has no owner, and so no task.

mod commands;
mod engine;
mod owners;
mod patrol;
mod supervise;

pub use self::{
    engine::Engine,
    owners::Census,
    patrol::{Adoption, is_set_aside, start_patrol},
};
