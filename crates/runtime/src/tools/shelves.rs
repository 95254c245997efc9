//! Tools that come and go, by the server that they come from.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use parking_lot::RwLock;
use tokio::sync::watch;

use super::Tool;
use crate::tenant::Tenant;

/// What one server offers.
#[derive(Default)]
pub(crate) struct Stock {
    pub tools: Vec<Arc<dyn Tool>>,
    /// What an agent that has any of them is told in its system message.
    pub instructions: String,
}

#[derive(Default)]
struct Shelf {
    common: Arc<Stock>,
    /// By account, for the users whose own connection offers something else.
    own: HashMap<String, Arc<Stock>>,
}

#[derive(Default)]
pub(crate) struct Shelves {
    shelves: RwLock<BTreeMap<String, Shelf>>,
    /// How many servers have not finished their first start.
    pub starting: watch::Sender<usize>,
}

impl Shelves {
    /// What each server offers to this user.
    pub fn of(&self, tenant: &Tenant) -> Vec<Arc<Stock>> {
        let stock = |shelf: &Shelf| shelf.own.get(&tenant.account()).unwrap_or(&shelf.common).clone();
        self.shelves.read().values().map(stock).collect()
    }

    pub fn is_starting(&self) -> bool {
        *self.starting.borrow() > 0
    }

    pub async fn until_started(&self) {
        let _ = self.starting.subscribe().wait_for(|starting| *starting == 0).await;
    }
}

#[cfg(feature = "mcp")]
impl Shelves {
    pub fn set_common(&self, server: &str, stock: Stock) {
        self.shelves.write().entry(server.into()).or_default().common = stock.into();
    }

    /// With no stock of their own, a user is offered the common one.
    pub fn set_own(&self, server: &str, account: &str, stock: Option<Stock>) {
        let mut shelves = self.shelves.write();
        let own = &mut shelves.entry(server.into()).or_default().own;
        match stock {
            Some(stock) => own.insert(account.into(), stock.into()),
            None => own.remove(account),
        };
    }
}
