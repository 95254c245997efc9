//! The users of a server.

use crate::{
    Result, Store,
    database::{Row, Transaction, sql},
};

/// One user.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UserRow {
    /// Unique.
    pub name: String,
    /// The folder that their agents work in.
    pub workspace: String,
}

fn user(mut row: Row) -> UserRow {
    UserRow {
        name: row.text(),
        workspace: row.text(),
    }
}

impl Store {
    /// Adds a user. Returns false if the name is taken.
    pub async fn add_user(&self, user: &UserRow, token_hash: &str) -> Result<bool> {
        let insert = "INSERT INTO users (name, workspace, token_hash) VALUES ($1, $2, $3) ON CONFLICT (name) DO NOTHING";
        self.commit(Transaction::durable([sql!(
            insert,
            user.name.as_str(),
            user.workspace.as_str(),
            token_hash
        )]))
        .await
    }

    /// Replaces a user's token. Returns false if there is no such user.
    pub async fn set_token(&self, name: &str, token_hash: &str) -> Result<bool> {
        let update = sql!(
            "UPDATE users SET token_hash = $2 WHERE name = $1",
            name,
            token_hash
        );
        self.commit(Transaction::durable([update])).await
    }

    /// Removes a user with all their data. Returns false if there is no such user.
    pub async fn remove_user(&self, name: &str) -> Result<bool> {
        let deletions = [
            "DELETE FROM users WHERE name = $1",
            "DELETE FROM sessions WHERE user_name = $1",
            "DELETE FROM said WHERE user_name = $1",
            "DELETE FROM records WHERE user_name = $1",
            "DELETE FROM usage WHERE user_name = $1",
        ];
        self.commit(Transaction::durable(
            deletions.map(|deletion| sql!(deletion, name)),
        ))
        .await
    }

    /// Every user, by name.
    pub async fn users(&self) -> Result<Vec<UserRow>> {
        self.all(
            sql!("SELECT name, workspace FROM users ORDER BY name"),
            user,
        )
        .await
    }

    /// One user.
    pub async fn user(&self, name: &str) -> Result<Option<UserRow>> {
        self.first(
            sql!("SELECT name, workspace FROM users WHERE name = $1", name),
            user,
        )
        .await
    }

    /// The user whose token has this hash.
    pub async fn user_with_token(&self, token_hash: &str) -> Result<Option<UserRow>> {
        self.first(
            sql!(
                "SELECT name, workspace FROM users WHERE token_hash = $1",
                token_hash
            ),
            user,
        )
        .await
    }
}
