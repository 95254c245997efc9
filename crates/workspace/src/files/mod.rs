//! The file tools.

mod edit;
mod read;
mod search;
mod text;
mod write;

use std::time::SystemTime;

use serde::{Deserialize, Serialize};

pub use search::grep_text;
pub(crate) use text::is_binary;
pub use text::page;
pub(crate) use write::Original;

use crate::error::Doing;
use crate::resolve::Resolved;
use crate::{Result, View};

/// The largest file that is held in memory: to be edited, or to be read whole and so count as seen.
const MAX_FILE_BYTES: u64 = 32 << 20;

/// The content of a file that an agent knows, which lets it overwrite that content.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Seen {
    /// Relative to the root, with symlinks resolved.
    pub path: String,
    /// Of the whole file.
    pub hash: u64,
}

/// What an agent knows of the files.
#[derive(Clone, Copy)]
pub struct Known<'a> {
    /// The latest [`Seen::hash`] that the agent was given for a [`Seen::path`].
    pub seen: &'a dyn Fn(&str) -> Option<u64>,
    /// When the agent began.
    pub since: SystemTime,
}

/// What [`View::read`] found.
#[derive(Clone, Debug)]
pub struct Read {
    /// A page of text, a folder's listing, or a sentence about an image or binary file.
    pub text: String,
    /// An image file's bytes.
    pub image: Option<Vec<u8>>,
    /// To be remembered for the agent.
    pub seen: Option<Seen>,
}

impl Read {
    /// Whether it stops short of the file's end, so that the agent may still have missed a change to it.
    pub fn is_partial(&self) -> bool {
        text::has_more(&self.text)
    }
}

/// What [`View::write`] or [`View::edit`] did.
#[derive(Clone, Debug)]
pub struct Written {
    /// A sentence for the agent.
    pub summary: String,
    /// To be remembered for the agent. Absent if the file holds changes that it has not read.
    pub seen: Option<Seen>,
}

impl View {
    fn resolve(&self, path: &str) -> Result<Resolved> {
        self.workspace
            .resolve(&self.tree().doing("open", path)?, path)
    }
}
