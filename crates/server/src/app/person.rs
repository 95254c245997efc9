//! The user of a personal server, which one person runs on their own machine.

use depute::{User, sha256};

/// The only user that such a server lets in.
pub struct Person {
    user: User,
    token_hash: String,
}

impl Person {
    pub fn new(user: User, token: &str) -> Self {
        Self {
            user,
            token_hash: sha256(token),
        }
    }

    pub fn user(&self) -> &User {
        &self.user
    }

    pub fn authenticate(&self, token: &str) -> Option<User> {
        (sha256(token) == self.token_hash).then(|| self.user.clone())
    }
}
