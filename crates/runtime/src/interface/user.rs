//! One user's view of the runtime. Nothing here can reach another user's data.

use std::{
    fs::File,
    path::{Path, PathBuf},
    sync::Arc,
};

use depute_core::settings::{self, Field, Settings};
use depute_store::{Record, Said, SessionRow};
use depute_text::text;
use serde::Serialize;
use serde_json::{Map, Value};

use crate::{
    Census, Error, LOCAL_USER, PersonalModel, PersonalModelInfo, Result, Runtime,
    services::{
        gateway::LaneFigures,
        tenants::{PERSONAL_MODEL, SETTING},
    },
    support::{clock, threads::blocking},
};

const MAX_PAGE: u64 = 500;
const NOTE: &str = "note";
const MAX_NOTES: u64 = 5_000;

/// A tenant: the owner of sessions, settings, a workspace and limits. Cheap to clone.
#[derive(Clone)]
pub struct User {
    pub(crate) runtime: Runtime,
    pub(crate) name: Arc<str>,
    pub(crate) workspace: PathBuf,
}

/// Whether a session is at rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum Activity {
    /// It has no run, an empty inbox and no sub-agent at work.
    Idle,
    /// It has work, though the process that did it may have died.
    Working,
}

/// What a list shows of a session.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct SessionSummary {
    /// Its name.
    pub name: String,
    /// The start of its first message.
    pub title: String,
    /// The folder that it works in.
    pub folder: String,
    /// Whether it is at rest.
    pub state: Activity,
    /// Whether it crashed the server too often to be resumed unasked.
    pub set_aside: bool,
    /// When it began, in milliseconds since 1970.
    pub created_at: u64,
    /// When it last had a command or came to rest.
    pub updated_at: u64,
}

impl From<SessionRow> for SessionSummary {
    fn from(row: SessionRow) -> Self {
        let set_aside = crate::engine::supervisor::is_set_aside(&row);
        let SessionRow {
            name,
            title,
            folder,
            created_at,
            updated_at,
            working,
            ..
        } = row;
        let state = if working {
            Activity::Working
        } else {
            Activity::Idle
        };
        Self {
            name,
            title,
            folder,
            state,
            set_aside,
            created_at,
            updated_at,
        }
    }
}

/// Some of a user's sessions, latest first.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct SessionPage {
    /// The sessions.
    pub sessions: Vec<SessionSummary>,
    /// Asks for the next page, if there is one.
    pub next_cursor: Option<String>,
}

/// What one user is using now.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct UserFigures {
    /// Their calls on the shared model.
    pub shared: LaneFigures,
    /// Their calls on their own.
    pub personal: LaneFigures,
    /// The limit learned for the model that they use, once it has been called.
    pub learned_limit: Option<usize>,
    /// Their sessions and runs.
    #[serde(flatten)]
    pub census: Census,
    /// Their daily allowance on the shared key, if there is one.
    pub daily_tokens: Option<u64>,
    /// How much of that they have used.
    pub tokens_today: Option<u64>,
}

impl Runtime {
    /// The terminal's user, whose new sessions work in `folder`.
    pub fn local(&self, folder: impl AsRef<Path>) -> Result<User> {
        let folder = folder.as_ref();
        let workspace = folder.canonicalize().map_err(|error| {
            Error::Invalid(text!(
                "workspace-unusable",
                path = folder,
                cause = error.to_string()
            ))
        })?;
        Ok(User {
            runtime: self.clone(),
            name: LOCAL_USER.into(),
            workspace,
        })
    }
}

impl User {
    /// Their name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The folder in which their new sessions work.
    pub fn workspace(&self) -> &Path {
        &self.workspace
    }

    /// Up to `limit` sessions, from the start or from a page's `next_cursor`.
    pub async fn sessions(&self, cursor: Option<&str>, limit: u64) -> Result<SessionPage> {
        let bad_cursor = || Error::Invalid(text!("session-bad-cursor"));
        fn parse(cursor: &str) -> Option<(u64, &str)> {
            let (at, id) = cursor
                .split_once('-')
                .filter(|(_, id)| id.chars().all(|c| c.is_ascii_hexdigit()))?;
            Some((at.parse().ok()?, id))
        }
        let after = cursor
            .map(|cursor| parse(cursor).ok_or_else(bad_cursor))
            .transpose()?;
        let limit = limit.clamp(1, MAX_PAGE);
        let mut rows = self
            .runtime
            .store()
            .sessions(&self.name, after, limit + 1)
            .await?;
        let more = rows.len() as u64 > limit && rows.pop().is_some();
        let next_cursor = rows
            .last()
            .filter(|_| more)
            .map(|last| format!("{}-{}", last.updated_at, last.id));
        Ok(SessionPage {
            sessions: rows.into_iter().map(Into::into).collect(),
            next_cursor,
        })
    }

    /// Their settings, as they are in force.
    pub async fn settings(&self) -> Result<Settings> {
        Ok(self
            .runtime
            .engine
            .tenants
            .get(&self.name)
            .await?
            .profile()
            .settings
            .clone())
    }

    /// Changes the settings that `edit` changes, or none if one is out of range. Work under way follows at once.
    pub async fn edit_settings(&self, edit: impl FnOnce(&mut Settings)) -> Result<Settings> {
        let changes = self.settings().await?.changes_by(edit);
        self.change_settings(changes).await
    }

    /// Changes all of these settings or none; null restores a default. Work under way follows at once.
    pub async fn change_settings(&self, changes: Map<String, Value>) -> Result<Settings> {
        for (key, value) in &changes {
            Field::find(key)
                .and_then(|field| field.check(value))
                .map_err(Error::Invalid)?;
            if let (Some(limit), Some(ceiling)) = (
                value.as_u64(),
                self.runtime
                    .config
                    .ceilings
                    .get(key)
                    .and_then(Value::as_u64),
            ) && settings::exceeds(limit, ceiling)
            {
                return Err(Error::Invalid(text!(
                    "setting-over-ceiling",
                    key,
                    most = ceiling
                )));
            }
        }
        if let Some(model) = changes
            .get("model")
            .and_then(Value::as_str)
            .filter(|_| self.runtime.engine.tenants.models.is_restricted())
        {
            self.runtime
                .engine
                .tenants
                .models
                .get(Some(model))
                .map_err(Error::Invalid)?;
        }
        let stored =
            |(key, value): (String, Value)| (key, (!value.is_null()).then(|| value.to_string()));
        self.store_settings(changes.into_iter().map(stored).collect())
            .await
    }

    /// The id of the model that their lead calls, or why there is none that can be used.
    pub async fn model(&self) -> Result<String> {
        let choice = self
            .runtime
            .engine
            .tenants
            .get(&self.name)
            .await?
            .choose(None)
            .map_err(Error::Config)?;
        Ok(choice.model.info().id.clone())
    }

    /// Their own model, without its key.
    pub async fn personal_model(&self) -> Result<Option<PersonalModelInfo>> {
        Ok(self
            .runtime
            .engine
            .tenants
            .get(&self.name)
            .await?
            .profile()
            .personal
            .as_ref()
            .map(|personal| personal.info.clone()))
    }

    /// Sets or removes their own model. This makes no model call.
    pub async fn set_personal_model(&self, model: Option<PersonalModel>) -> Result<()> {
        let seal = |model: PersonalModel| {
            self.runtime
                .engine
                .tenants
                .models
                .connect(&model)
                .map_err(Error::Invalid)?;
            self.runtime
                .engine
                .tenants
                .secrets
                .seal(&self.name, &serde_json::json!(model).to_string())
        };
        self.store_settings(vec![(PERSONAL_MODEL.into(), model.map(seal).transpose()?)])
            .await
            .map(drop)
    }

    async fn store_settings(&self, changes: Vec<(String, Option<String>)>) -> Result<Settings> {
        self.runtime
            .store()
            .put_records(&self.name, SETTING, changes, clock::now())
            .await?;
        let settings = self.settings().await;
        self.runtime.store().settle().await;
        settings
    }

    /// What they are using now, in this process.
    pub async fn figures(&self) -> Result<UserFigures> {
        let tenant = self.runtime.engine.tenants.get(&self.name).await?;
        let daily_tokens = self.runtime.config.daily_tokens;
        let choice = tenant.choose(None).ok();
        Ok(UserFigures {
            shared: tenant.shared_lane.figures(),
            personal: tenant.personal_lane.figures(),
            learned_limit: choice.and_then(|choice| {
                self.runtime
                    .engine
                    .tenants
                    .gateway
                    .learned_limit(choice.model.info())
            }),
            census: self
                .runtime
                .engine
                .owners
                .census(Some(&self.name), std::slice::from_ref(&tenant)),
            tokens_today: daily_tokens.map(|_| tenant.count_tokens(&clock::today(), 0)),
            daily_tokens,
        })
    }

    /// Opens a file of their workspace, or the copy of one that was sent to them, and gives its path from the root.
    pub async fn open_file(&self, path: &str) -> Result<(File, String)> {
        if let Some(copy) = self
            .runtime
            .engine
            .resources
            .toolkit
            .sent_files
            .open(&self.name, path)
            .await?
        {
            return Ok((copy, path.to_owned()));
        }
        let view = self
            .runtime
            .workspaces()
            .open(&self.workspace)?
            .workspace
            .view();
        let path = path.to_owned();
        blocking(move || view.open(&path))
            .await
            .map_err(|error| Error::NotFound(error.text()))
    }

    /// Writes a file into their workspace, and gives its path from the root.
    pub async fn put_file(
        &self,
        path: &str,
        content: impl AsRef<[u8]> + Send + 'static,
    ) -> Result<String> {
        let view = self
            .runtime
            .workspaces()
            .open(&self.workspace)?
            .workspace
            .view();
        let path = path.to_owned();
        Ok(blocking(move || view.put(&path, content.as_ref())).await?)
    }

    /// What a front end has noted under `key`.
    pub async fn note(&self, key: &str) -> Result<Option<String>> {
        Ok(self.runtime.store().record(&self.name, NOTE, key).await?)
    }

    /// Keeps a small value for a front end across restarts, or forgets it. A user's latest 5,000 are kept.
    pub async fn set_note(&self, key: &str, value: Option<String>) -> Result<()> {
        let store = self.runtime.store();
        let key = key.to_owned();
        let now = clock::now();
        match value {
            Some(value) => {
                store
                    .put_bounded(&self.name, NOTE, Record { key, value }, MAX_NOTES, now)
                    .await?
            }
            None => {
                store
                    .put_records(&self.name, NOTE, vec![(key, None)], now)
                    .await?
            }
        }
        Ok(())
    }

    /// Adds to what `chat_history` finds a message that was meant for no agent, such as one between a group's members.
    pub async fn overhear(&self, session: &str, speaker: &str, text: &str) -> Result<()> {
        let said = Said {
            at: clock::now(),
            session: session.into(),
            speaker: speaker.into(),
            text: text.into(),
        };
        Ok(self.runtime.store().add_said(&self.name, said).await?)
    }
}
