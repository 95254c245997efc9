//! Reading the files that configure agents, and making private folders.

use std::{
    io::Read,
    path::{Component, Path, PathBuf},
};

use depute_text::{Text, text};
use depute_workspace::Workspace;

use super::content::decode;
use crate::{Error, Result};

/// The most that is read of one such file.
const MAX_FILE_BYTES: u64 = 1 << 20;

/// A text file of the workspace. A link cannot lead out of it, or a cloned repository could have any file sent to a model.
pub fn read(workspace: &Workspace, path: &str) -> Result<String, Text> {
    read_text(workspace.view().open(path).map_err(|error| error.text())?.0)
}

pub fn read_text(file: impl Read) -> Result<String, Text> {
    let mut bytes = Vec::new();
    file.take(MAX_FILE_BYTES + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| error.to_string())?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(text!("config-file-too-large", bytes = MAX_FILE_BYTES));
    }
    decode(&bytes)
}

/// Asks for a file to be fixed. The cause may be a whole sentence, or only a part of one.
pub fn needs_fixing(file: &Path, cause: &Text) -> Text {
    match cause.ends_with('.') {
        true => text!("config-broken-with-sentence", file, cause),
        false => text!("config-broken", file, cause),
    }
}

/// An absolute path with each `..` taken as written, and no link followed.
pub fn without_dots(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut plain, part| {
        match part {
            Component::ParentDir => drop(plain.pop()),
            part => plain.push(part),
        }
        plain
    })
}

pub fn private_folder(folder: PathBuf) -> Result<PathBuf> {
    let mut builder = std::fs::DirBuilder::new();
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder
        .recursive(true)
        .create(&folder)
        .and_then(|()| folder.canonicalize())
        .map_err(|error| {
            Error::Config(text!(
                "config-home-not-writable",
                path = folder,
                cause = error.to_string()
            ))
        })
}
