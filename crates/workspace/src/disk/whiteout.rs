//! How a layer hides what lies below it. The marks are those of Linux's overlayfs, so a layer can be mounted as it is.

use std::io;

use super::{Folder, Form, folder::WHITEOUT_TARGET};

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
    folder
        .create(name, Form::Link, &mut { WHITEOUT_TARGET })
        .map(drop)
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
