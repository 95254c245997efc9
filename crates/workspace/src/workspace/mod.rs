//! The workspace's folder, and the rules for its paths: what is hidden, protected or ignored.

mod baseline;
mod git;
mod guard;
pub(crate) mod ignores;
mod layout;
mod resolve;
mod root;
mod special_names;
mod survey;

pub(crate) use baseline::{Baseline, Head};
pub(crate) use git::{Git, checkout_of};
pub(crate) use guard::Guard;
pub(crate) use layout::{is_id, kept_in, layer_in, stages_in};
pub(crate) use resolve::{Resolved, Target};
pub use root::Workspace;
pub(crate) use special_names::{DRAFT_PREFIX, credentials, home_folder, is_git};
