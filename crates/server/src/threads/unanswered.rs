//! Remembers the questions that got no answer, which stay in a chat client's history.

use depute::User;
use serde::{Deserialize, Serialize};

use super::mark::Mark;
use crate::error::Result;

/// Why a question got no answer.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Unanswered {
    /// It was cancelled, or its work failed.
    Stopped,
    /// The provider refused it, and would refuse any request that quoted it.
    Refused,
}

impl Unanswered {
    /// What became of the question that ends the history with this mark.
    pub async fn find(user: &User, asked: &Mark) -> Result<Option<Self>> {
        Ok(user
            .note(&key(asked))
            .await?
            .and_then(|note| serde_json::from_str(&note).ok()))
    }

    /// Notes what became of a question. With `None`, it has been answered.
    pub async fn note(user: &User, asked: &Mark, cause: Option<Self>) -> Result<()> {
        if Self::find(user, asked).await? != cause {
            user.set_note(
                &key(asked),
                cause.map(|cause| serde_json::json!(cause).to_string()),
            )
            .await?;
        }
        Ok(())
    }
}

fn key(asked: &Mark) -> String {
    format!("chat-unanswered:{}", asked.as_str())
}
