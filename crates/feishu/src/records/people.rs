//! Who is who: the user that a person or a group is served as.

use std::{sync::Arc, time::Duration};

use depute::{Error, Result, Runtime, User, text};
use serde::{Deserialize, Serialize};

use super::Table;
use crate::platform::Api;

const USER_PREFIX: &str = "feishu-";

/// A chat, as far as it decides whose data is used.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Chat {
    pub id: String,
    pub is_group: bool,
}

#[derive(Serialize, Deserialize)]
struct Link {
    user: String,
    /// Tells the user apart from a later one of the same name.
    id: String,
}

fn links(runtime: &Runtime) -> Table<Link> {
    Table::open(runtime, "links")
}

/// Serves the person with this open id as an existing user, in their private chat.
pub async fn link(runtime: &Runtime, name: &str, open_id: &str) -> Result<()> {
    if !open_id.starts_with("ou_") || !is_id(open_id) {
        return Err(Error::Invalid(text!("feishu-bad-open-id", id = open_id)));
    }
    if name
        .strip_prefix(USER_PREFIX)
        .is_some_and(|id| id.starts_with("oc_"))
    {
        return Err(Error::Refused(text!("feishu-link-to-group", name)));
    }
    let id = runtime.user(name).await?.id().await?;
    links(runtime)
        .put(
            open_id,
            &Link {
                user: name.into(),
                id,
            },
        )
        .await
}

/// Undoes a [`link`].
pub async fn unlink(runtime: &Runtime, open_id: &str) -> Result<()> {
    let missing = || Error::NotFound(text!("feishu-not-linked", id = open_id));
    links(runtime).get(open_id).await?.ok_or_else(missing)?;
    links(runtime).remove(open_id).await
}

/// Whether an id can be part of a name, a key and a path.
pub fn is_id(id: &str) -> bool {
    (1..=56).contains(&id.len())
        && id
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
}

/// Turns [`Error::NotFound`] into none.
pub fn if_found<T>(result: Result<T>) -> Result<Option<T>> {
    result.map(Some).or_else(|error| {
        if matches!(error, Error::NotFound(_)) {
            Ok(None)
        } else {
            Err(error)
        }
    })
}

/// Feishu's people and groups, and the users that stand for them.
pub struct People {
    runtime: Runtime,
    api: Arc<Api>,
    /// The open ids of the only people who are served, apart from those who are linked.
    allow: Option<Vec<String>>,
    /// What people are called, by open id.
    names: Table<String>,
}

impl People {
    pub fn new(runtime: &Runtime, api: Arc<Api>, allow: Option<Vec<String>>) -> Self {
        Self {
            runtime: runtime.clone(),
            api,
            allow,
            names: Table::open(runtime, "names"),
        }
    }

    /// People can change their names, so each is looked up again after a day.
    pub async fn expire_names(&self) -> Result<()> {
        self.names.ledger.expire(Duration::from_hours(24)).await
    }

    /// Whether a person is served at all.
    pub async fn is_allowed(&self, person: &str, is_outsider: bool) -> Result<bool> {
        let is_allowed = self
            .allow
            .as_ref()
            .map_or(!is_outsider, |allow| allow.iter().any(|id| id == person));
        Ok(is_allowed || self.linked(person).await?.is_some())
    }

    /// The user whose data a person works with in a chat. In a group it is never their own.
    pub async fn user_for(&self, chat: &Chat, person: &str) -> Result<Option<User>> {
        if !chat.is_group
            && let Some(user) = self.linked(person).await?
        {
            return Ok(Some(user));
        }
        if_found(self.runtime.user(&default_user_name(chat, person)).await)
    }

    /// Adds that user if need be. A new one whose first words are Chinese is answered in Chinese.
    pub async fn find_or_add_user(
        &self,
        chat: &Chat,
        person: &str,
        first_words: &str,
    ) -> Result<User> {
        if let Some(user) = self.user_for(chat, person).await? {
            return Ok(user);
        }
        let name = default_user_name(chat, person);
        self.runtime.add_user(&name, None).await?;
        let user = self.runtime.user(&name).await?;
        let is_chinese = first_words.contains(|c| ('一'..='龥').contains(&c));
        if is_chinese && !self.runtime.config().defaults.contains_key("language") {
            depute::slash::change_setting(&user, "language", "zh").await?;
        }
        Ok(user)
    }

    /// Whether a person may change a chat's settings.
    pub async fn may_configure(&self, chat: &Chat, person: &str) -> Result<bool> {
        Ok(!chat.is_group || self.api.owner_of(&chat.id).await? == person)
    }

    /// What a member of a group is called, or else their open id.
    pub async fn name_of(&self, chat: &Chat, person: &str) -> Result<String> {
        if let Some(name) = self.names.get(person).await? {
            return Ok(name);
        }
        let name = match self.api.member_name(&chat.id, person).await {
            Ok(Some(name)) => depute::core::text::headline(&name, 60),
            Err(error) if error.is_temporary() => return Ok(person.into()),
            _ => person.into(),
        };
        self.names.put(person, &name).await.map(|()| name)
    }

    async fn linked(&self, person: &str) -> Result<Option<User>> {
        let Some(link) = links(&self.runtime).get(person).await? else {
            return Ok(None);
        };
        let Some(user) = if_found(self.runtime.user(&link.user).await)? else {
            return Ok(None);
        };
        Ok((user.id().await? == link.id).then_some(user))
    }
}

fn default_user_name(chat: &Chat, person: &str) -> String {
    format!(
        "{USER_PREFIX}{}",
        if chat.is_group { &chat.id } else { person }
    )
}
