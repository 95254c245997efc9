//! Stored values of one type.

use std::marker::PhantomData;

use depute::{Error, Ledger, Result, Runtime, text};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::json;

/// A ledger whose values are the JSON of one type.
#[derive(Clone)]
pub struct Table<T> {
    pub ledger: Ledger,
    values: PhantomData<T>,
}

impl<T: Serialize + DeserializeOwned> Table<T> {
    pub fn open(runtime: &Runtime, name: &str) -> Self {
        Self {
            ledger: runtime.ledger(&format!("feishu-{name}")),
            values: PhantomData,
        }
    }

    pub async fn get(&self, key: &str) -> Result<Option<T>> {
        let stored = self.ledger.get(key).await?;
        stored.as_deref().map(parse_record).transpose()
    }

    pub async fn put(&self, key: &str, value: &T) -> Result<()> {
        self.ledger.set(key, Some(&json!(value).to_string())).await
    }

    /// Replaces the value that is `stored` as this JSON, and returns the new JSON. It fails if another node has changed
    /// the value, which can happen after this node seemed dead.
    pub async fn replace(&self, key: &str, stored: &str, value: &T) -> Result<String> {
        let new = json!(value).to_string();
        match self.ledger.swap(key, Some(stored), Some(&new)).await? {
            true => Ok(new),
            false => Err(Error::Unavailable(text!("feishu-taken-over"))),
        }
    }

    pub async fn remove(&self, key: &str) -> Result<()> {
        self.ledger.set(key, None).await
    }
}

pub fn parse_record<T: DeserializeOwned>(stored: &str) -> Result<T> {
    serde_json::from_str(stored).map_err(|error| {
        Error::Unavailable(text!("feishu-damaged-record", cause = error.to_string()))
    })
}
