//! The state that every handler shares.

mod approvals;
mod limits;
mod person;

use std::sync::Arc;

use depute::{Runtime, Text};
use tokio_util::sync::CancellationToken;

pub use self::{
    approvals::{Approvals, OpenApproval},
    limits::{Limited, Permit, UserLimits},
    person::Person,
};
use crate::{config::ServerConfig, error::Failure, threads::Threads};

pub type App = Arc<AppState>;

pub struct AppState {
    pub runtime: Runtime,
    pub config: ServerConfig,
    /// The only user of a personal server. A team's server has none.
    pub person: Option<Person>,
    pub approvals: Approvals,
    pub limits: UserLimits,
    pub threads: Threads,
    /// Held while the user of a trusted front end is looked up or added.
    pub adding_users: tokio::sync::Mutex<()>,
    pub stopping: CancellationToken,
}

impl AppState {
    /// `text` as this server's callers are told it. The user of a personal server is their own operator, and a member
    /// of a team is told to ask theirs.
    pub fn text_for_caller(&self, text: &Text) -> Text {
        match self.person {
            Some(_) => text.clone(),
            None => depute::told_to_member(text),
        }
    }

    /// The body that tells a caller of a failure.
    pub fn failure_json(&self, failure: Failure) -> String {
        failure.reword(|text| self.text_for_caller(text)).to_json()
    }
}
