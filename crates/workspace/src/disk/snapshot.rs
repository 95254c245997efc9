//! A file as it was at one moment.

use std::io;

use super::{Node, Version};

/// The file that a write replaces. It is read once, as others may change its path at any moment.
pub(crate) struct FileSnapshot {
    pub node: Node,
    pub version: Version,
    /// Unless it is too large to hold.
    pub bytes: Option<Vec<u8>>,
}

impl FileSnapshot {
    pub fn read(node: &Node, max_bytes: u64) -> io::Result<Self> {
        let bytes = node.bytes(max_bytes)?;
        let version = match &bytes {
            Some(bytes) => Version::of_bytes(node.form(), bytes),
            None => Version::of_node(node)?,
        };
        Ok(Self {
            node: node.clone(),
            version,
            bytes,
        })
    }
}
