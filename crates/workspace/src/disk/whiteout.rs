//! How a layer hides what lies below it. The marks are those of Linux's overlayfs, so a layer can be mounted as it is.

use std::io;

use super::{Folder, Form};

/// The target of the symlink that marks a deletion where overlayfs's own mark cannot be made.
const STAND_IN: &[u8] = b"/.depute/deleted";
const OPAQUE: &str = "user.overlay.opaque";

/// Marks `name`, which must be free, as deleted.
pub(crate) fn create(folder: &Folder, name: &str) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{FileType, Mode, mknodat};
        if mknodat(
            folder,
            &*super::names::to_os(name),
            FileType::CharacterDevice,
            Mode::empty(),
            0,
        )
        .is_ok()
        {
            return Ok(());
        }
    }
    folder.create(name, Form::Link, &mut { STAND_IN }).map(drop)
}

pub(super) fn is_stand_in(folder: &Folder, link: &str, len: u64) -> bool {
    len == STAND_IN.len() as u64
        && folder
            .read_link(link)
            .is_ok_and(|target| target == STAND_IN)
}

/// Whether a command deleted this folder and made it anew, so that nothing below shows through it.
pub(crate) fn is_opaque(folder: &Folder) -> bool {
    let mut value = [0; 1];
    rustix::fs::fgetxattr(folder, OPAQUE, &mut value).is_ok() && value == *b"y"
}

pub(crate) fn clear_opaque(folder: &Folder) -> io::Result<()> {
    if is_opaque(folder) {
        Ok(rustix::fs::fremovexattr(folder, OPAQUE)?)
    } else {
        Ok(())
    }
}
