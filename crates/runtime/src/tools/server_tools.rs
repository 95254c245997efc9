//! Tools that come and go, by the server that they come from.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use parking_lot::RwLock;
use tokio::sync::watch;

use super::Tool;

/// What one server offers.
#[derive(Default)]
pub(crate) struct Offer {
    pub tools: Vec<Arc<dyn Tool>>,
    /// What an agent that has any of them is told in its system message.
    pub instructions: String,
}

#[derive(Default)]
struct Offers {
    common: Arc<Offer>,
    /// By account, for the users whose own connection offers something else.
    own: HashMap<String, Arc<Offer>>,
}

#[derive(Default)]
pub(crate) struct ServerTools {
    by_server: RwLock<BTreeMap<String, Offers>>,
    /// How many servers have not finished their first start.
    pub starting: watch::Sender<usize>,
}

impl ServerTools {
    /// What each server offers to the user with this account.
    pub fn of(&self, account: &str) -> Vec<Arc<Offer>> {
        let offer = |offers: &Offers| offers.own.get(account).unwrap_or(&offers.common).clone();
        self.by_server.read().values().map(offer).collect()
    }

    pub fn is_starting(&self) -> bool {
        *self.starting.borrow() > 0
    }

    pub async fn until_started(&self) {
        let _ = self
            .starting
            .subscribe()
            .wait_for(|starting| *starting == 0)
            .await;
    }
}

#[cfg(feature = "mcp")]
impl ServerTools {
    pub fn set_common(&self, server: &str, offer: Offer) {
        self.by_server
            .write()
            .entry(server.into())
            .or_default()
            .common = offer.into();
    }

    /// With no offer of their own, a user is offered the common one.
    pub fn set_own(&self, server: &str, account: &str, offer: Option<Offer>) {
        let mut by_server = self.by_server.write();
        let own = &mut by_server.entry(server.into()).or_default().own;
        match offer {
            Some(offer) => own.insert(account.into(), offer.into()),
            None => own.remove(account),
        };
    }
}
