//! Who is who: the user that a person or a group is served as.

use depute::{Error, Result, Runtime, User};
use serde::{Deserialize, Serialize};

use crate::bot::{Book, Bot};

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
    /// Tells the user from a later namesake.
    id: String,
}

fn links(runtime: &Runtime) -> Book<Link> {
    Book::open(runtime, "links")
}

/// Serves the person with this open id as an existing user, in their private chat.
pub async fn link(runtime: &Runtime, name: &str, open_id: &str) -> Result<()> {
    if !open_id.starts_with("ou_") || !is_id(open_id) {
        return Err(Error::Invalid(format!(
            "{open_id:?} is not an open id, which starts with ou_; `depute user list` shows them in names."
        ).into()));
    }
    if name
        .strip_prefix(USER_PREFIX)
        .is_some_and(|id| id.starts_with("oc_"))
    {
        return Err(Error::Refused(
            format!("{name} is a group; link the person to a user of their own.").into(),
        ));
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
    let missing =
        || Error::NotFound(format!("{open_id:?} is linked to no user; check the open id.").into());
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

/// Turns "there is no such thing" into none.
pub fn found<T>(result: Result<T>) -> Result<Option<T>> {
    result.map(Some).or_else(|error| {
        if matches!(error, Error::NotFound(_)) {
            Ok(None)
        } else {
            Err(error)
        }
    })
}

impl Bot {
    /// Whether a person is served at all.
    pub async fn admits(&self, person: &str, is_outsider: bool) -> Result<bool> {
        let is_allowed = self
            .allow
            .as_ref()
            .map_or(!is_outsider, |allow| allow.iter().any(|id| id == person));
        Ok(is_allowed || self.linked(person).await?.is_some())
    }

    /// The user whose data a person works with in a chat. In a group it is never their own.
    pub async fn tenant(&self, chat: &Chat, person: &str) -> Result<Option<User>> {
        if !chat.is_group
            && let Some(user) = self.linked(person).await?
        {
            return Ok(Some(user));
        }
        found(self.runtime.user(&own_name(chat, person)).await)
    }

    /// Adds the tenant if need be. One whose first words are Chinese is answered in Chinese.
    pub async fn welcome(&self, chat: &Chat, person: &str, first_words: &str) -> Result<User> {
        if let Some(user) = self.tenant(chat, person).await? {
            return Ok(user);
        }
        let name = own_name(chat, person);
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
            Err(fault) if fault.is_passing() => return Ok(person.into()),
            _ => person.into(),
        };
        self.names.put(person, &name).await.map(|()| name)
    }

    async fn linked(&self, person: &str) -> Result<Option<User>> {
        let Some(link) = links(&self.runtime).get(person).await? else {
            return Ok(None);
        };
        let Some(user) = found(self.runtime.user(&link.user).await)? else {
            return Ok(None);
        };
        Ok((user.id().await? == link.id).then_some(user))
    }
}

fn own_name(chat: &Chat, person: &str) -> String {
    format!(
        "{USER_PREFIX}{}",
        if chat.is_group { &chat.id } else { person }
    )
}
