//! Changes a stage on disk, and works out its diff. A stage's folder holds:
//!
//! ```text
//! files/      the layer: new contents, and marks for deletions
//! index.json  the base of each changed path
//! bases/      the contents of those bases
//! moves.json  the changes to ignored paths, once they have been looked for
//! kept/       the changes that were left out
//! work/       for overlayfs
//! copy/       where commands run without overlayfs
//! stages/     the stages over this one
//! ```

mod base;
mod baseline;
mod catch_up;
mod diff;
mod editor;
mod folders;
mod ignored;
mod index;
mod leave_out;
mod lost_moves;
mod pin;
mod scan;
mod write;

pub(crate) use editor::Editor;
