//! What differs between landing in the real files and landing in a stage.

use std::io;

use crate::Conflict;

/// How a record lands in one kind of view.
pub(super) trait Landing {
    /// Does all that needs room on the disk, and changes nothing that anyone sees.
    fn prepare(&self) -> io::Result<Option<Conflict>>;
    /// Makes the changes that are still to be made, and stops at the first that finds something unexpected.
    fn forward(&self) -> io::Result<Option<Conflict>>;
    /// Puts back all that [`Self::forward`] displaced.
    fn back(&self) -> io::Result<()>;
    fn clean_up(&self, landed: bool) -> io::Result<()>;
}
