//! Adding, finding and removing a server's users.

use std::path::{Path, PathBuf};

use depute_store::UserRow;
use depute_text::text;

use crate::{
    Error, LOCAL_USER, Result, Runtime, User,
    services::{secrets, tenant::MAX_NAME_CHARS, tenants},
    support::clock,
};

impl Runtime {
    /// Adds a user and returns their token, which is not kept. The workspace defaults to one in the data folder.
    pub async fn add_user(&self, name: &str, workspace: Option<&Path>) -> Result<String> {
        let plain = |c: char| c.is_alphanumeric() || "-_.@".contains(c);
        if !name.starts_with(char::is_alphanumeric)
            || !name.chars().all(plain)
            || name.chars().count() > MAX_NAME_CHARS
        {
            return Err(Error::Invalid(text!(
                "user-bad-name",
                most = MAX_NAME_CHARS
            )));
        }
        if name == LOCAL_USER || self.store().user(name).await?.is_some() {
            return Err(taken(name));
        }
        // The suffix keeps a new user out of the files that a removed namesake left.
        let usual = || {
            self.usual_workspaces()
                .join(format!("{name}-{}", &depute_store::random_id()[..6]))
        };
        let folder = workspace.map_or_else(usual, PathBuf::from);
        let missing: Vec<_> = folder
            .ancestors()
            .filter(|folder| !folder.exists())
            .collect();
        let added = async { self.store_user(name, &self.make_workspace(&folder)?).await }.await;
        if added.is_err() {
            // Only empty folders go, and one that cannot is no reason to hide the refusal.
            missing
                .iter()
                .for_each(|made| drop(std::fs::remove_dir(made)));
        }
        added
    }

    async fn store_user(&self, name: &str, workspace: &Path) -> Result<String> {
        let store = self.store();
        let token = secrets::new_token();
        let text = workspace
            .to_str()
            .ok_or_else(|| Error::Invalid(text!("user-workspace-not-utf8")))?;
        if !store
            .add_user(
                &UserRow {
                    name: name.into(),
                    workspace: text.into(),
                },
                &secrets::sha256(&token),
            )
            .await?
        {
            return Err(taken(name));
        }
        // Checked once the user is stored, so that two added at one moment cannot both pass.
        let is_in_the_way =
            |other: &UserRow| other.name != name && overlap(workspace, other.workspace.as_ref());
        if let Some(UserRow { name: other, .. }) =
            store.users().await?.into_iter().find(is_in_the_way)
        {
            store.remove_user(name).await?;
            return Err(Error::Refused(text!(
                "user-workspace-overlaps",
                path = text,
                other
            )));
        }
        let id = (tenants::ID.into(), Some(depute_store::random_id()));
        store
            .put_records(name, tenants::SETTING, vec![id], clock::now())
            .await?;
        Ok(token)
    }

    pub(super) fn usual_workspaces(&self) -> PathBuf {
        self.config.home.join("workspaces")
    }

    fn make_workspace(&self, folder: &Path) -> Result<PathBuf> {
        let home = &self.config.home;
        let usual = self.usual_workspaces();
        let made = std::fs::create_dir_all(folder).and_then(|()| folder.canonicalize());
        let folder = made.map_err(|error| {
            Error::Invalid(text!(
                "user-bad-workspace",
                path = folder,
                cause = error.to_string()
            ))
        })?;
        let holds_config = self.config.file.starts_with(&folder);
        if holds_config || (overlap(&folder, home) && folder.parent() != Some(&usual)) {
            return Err(Error::Refused(text!(
                "user-workspace-overlaps-data",
                path = folder
            )));
        }
        Ok(folder)
    }

    /// Gives a user a new token. The old one stops working.
    pub async fn replace_token(&self, name: &str) -> Result<String> {
        let token = secrets::new_token();
        self.store()
            .set_token(name, &secrets::sha256(&token))
            .await?
            .then_some(token)
            .ok_or_else(|| no_user(name))
    }

    /// Removes a user with their sessions, stages, settings, history and MCP servers' files. Their workspace's files stay.
    pub async fn remove_user(&self, name: &str) -> Result<()> {
        let user = self.user(name).await?;
        self.replace_token(name).await?;
        while let Some(session) = user.sessions(None, 1).await?.sessions.pop() {
            user.session(&session.name)?.delete().await?;
        }
        #[cfg(feature = "mcp")]
        crate::mcp::remove_files(
            self.config(),
            &crate::services::tenant::account(name, &user.id().await?),
        )
        .await?;
        self.store().remove_user(name).await?;
        Ok(())
    }

    /// Every user that has been added.
    pub async fn users(&self) -> Result<Vec<User>> {
        Ok(self
            .store()
            .users()
            .await?
            .into_iter()
            .map(|row| self.handle(row))
            .collect())
    }

    /// A user that has been added.
    pub async fn user(&self, name: &str) -> Result<User> {
        self.store()
            .user(name)
            .await?
            .map(|row| self.handle(row))
            .ok_or_else(|| no_user(name))
    }

    /// The user whose token this is, if any.
    pub async fn authenticate(&self, token: &str) -> Result<Option<User>> {
        Ok(self
            .store()
            .user_with_token(&secrets::sha256(token))
            .await?
            .map(|row| self.handle(row)))
    }

    fn handle(&self, row: UserRow) -> User {
        User {
            runtime: self.clone(),
            name: row.name.into(),
            workspace: row.workspace.into(),
        }
    }
}

impl User {
    /// Tells them from an earlier or later user of the same name.
    pub async fn id(&self) -> Result<String> {
        Ok(self
            .runtime
            .store()
            .record(&self.name, tenants::SETTING, tenants::ID)
            .await?
            .unwrap_or_default())
    }
}

fn overlap(one: &Path, other: &Path) -> bool {
    one.starts_with(other) || other.starts_with(one)
}

fn taken(name: &str) -> Error {
    Error::Refused(text!("user-taken", name))
}

fn no_user(name: &str) -> Error {
    Error::NotFound(text!("user-unknown", name))
}
