//! Where each of Feishu's events goes.

use std::sync::Arc;

use depute::Result;
use serde_json::Value;

use crate::{
    inbound::{Clicks, Inbox},
    platform::socket::Handler,
};

#[derive(Clone)]
pub struct Events {
    pub inbox: Arc<Inbox>,
    pub clicks: Clicks,
}

impl Handler for Events {
    async fn handle(&self, envelope: Value) -> Result<Option<Value>> {
        match envelope["header"]["event_type"].as_str() {
            Some("im.message.receive_v1") => self.inbox.receive(&envelope).await.map(|()| None),
            Some("card.action.trigger") => Ok(Some(self.clicks.answer(&envelope["event"]).await)),
            _ => Ok(None),
        }
    }
}
