//! Identifies a file's content and mode.

use std::io::{self, Read, Write};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use super::{Folder, Form, Node, Tree};

/// What a path holds at some moment, without the content itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Version {
    pub form: Form,
    pub len: u64,
    pub hash: u64,
}

impl Version {
    pub fn of_bytes(form: Form, bytes: &[u8]) -> Self {
        Self {
            form,
            len: bytes.len() as u64,
            hash: xxh3_64(bytes),
        }
    }

    pub fn of(node: Option<&Node>) -> io::Result<Option<Self>> {
        node.map(Self::of_node).transpose()
    }

    pub fn of_node(node: &Node) -> io::Result<Self> {
        Self::copy(node.form(), &mut node.content()?, &mut io::sink())
    }

    pub fn in_folder(folder: &Folder, name: &str) -> io::Result<Option<Self>> {
        Self::of(Tree::from(folder.clone()).find_content(name)?.as_ref())
    }

    pub(super) fn copy(form: Form, from: &mut dyn Read, to: &mut dyn Write) -> io::Result<Self> {
        let mut hasher = Xxh3::new();
        let mut len = 0;
        let mut buffer = [0; 16 * 1024];
        loop {
            let count = from.read(&mut buffer)?;
            if count == 0 {
                return Ok(Self {
                    form,
                    len,
                    hash: hasher.digest(),
                });
            }
            hasher.update(&buffer[..count]);
            to.write_all(&buffer[..count])?;
            len += count as u64;
        }
    }

    pub fn is_of(&self, bytes: &[u8]) -> bool {
        *self == Self::of_bytes(self.form, bytes)
    }

    pub fn same_content(&self, other: &Self) -> bool {
        (self.len, self.hash) == (other.len, other.hash)
    }
}
