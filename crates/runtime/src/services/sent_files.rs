//! Copies of the files that a lead has sent, so that a download gives what was sent whatever has happened since.
//!
//! A copy's path is `sent:SESSION-NUMBER/NAME`, by the session's id. The name is only for the person who saves it.

use std::{
    fs::{self, File},
    io::{self, ErrorKind},
    path::{Path, PathBuf},
};

use depute_store::{SessionRow, Store};

use crate::{Error, Result, support::threads::blocking};

const MAX_BYTES: u64 = 4 << 30;

pub struct SentFiles {
    root: PathBuf,
    store: Store,
}

impl SentFiles {
    pub fn new(home: &Path, store: Store) -> Self {
        Self {
            root: home.join("sent"),
            store,
        }
    }

    /// Copies a file, and returns the copy's path. No other file that the session has sent may have this `number`.
    pub async fn keep(
        &self,
        session: &SessionRow,
        number: u64,
        file: File,
        path: &str,
    ) -> Result<String, String> {
        let folder = self.root.join(&session.id);
        let copied = blocking(move || copy(file, &folder, number)).await;
        copied.map_err(|error| format!("{path} was not sent: {error}."))?;
        Ok(format!(
            "sent:{}-{number}/{}",
            session.id,
            path.rsplit('/').next().unwrap_or(path)
        ))
    }

    /// Opens the copy at `path`, if that is the path of one that was sent to this user.
    pub async fn open(&self, user: &str, path: &str) -> Result<Option<File>> {
        let Some((session, number)) = parse(path) else {
            return Ok(None);
        };
        let Some(session) = self
            .store
            .session_by_id(session)
            .await?
            .filter(|row| row.user == user)
        else {
            return Ok(None);
        };
        let copy = self.root.join(&session.id).join(number.to_string());
        Ok(blocking(move || File::open(copy)).await.ok())
    }

    /// Removes all that a session has sent.
    pub async fn remove_all(&self, session: &SessionRow) -> Result<()> {
        let folder = self.root.join(&session.id);
        blocking(move || match fs::remove_dir_all(&folder) {
            Err(error) if error.kind() != ErrorKind::NotFound => Err(Error::io(&folder, error)),
            _ => Ok(()),
        })
        .await
    }
}

fn copy(mut file: File, folder: &Path, number: u64) -> io::Result<()> {
    if file.metadata()?.len() > MAX_BYTES {
        return Err(io::Error::other(format!(
            "it is larger than {} GiB",
            MAX_BYTES >> 30
        )));
    }
    fs::create_dir_all(folder)?;
    let mut copy = tempfile::NamedTempFile::new_in(folder)?;
    io::copy(&mut file, copy.as_file_mut())?;
    copy.as_file().sync_all()?;
    copy.persist(folder.join(number.to_string()))?;
    folder
        .ancestors()
        .take(3)
        .try_for_each(|folder| File::open(folder)?.sync_all())
}

fn parse(path: &str) -> Option<(&str, u64)> {
    let (session, number) = path
        .strip_prefix("sent:")?
        .split_once('/')?
        .0
        .split_once('-')?;
    session
        .chars()
        .all(|digit| digit.is_ascii_hexdigit())
        .then_some((session, number.parse().ok()?))
}
