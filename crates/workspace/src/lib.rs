//! Files, stages, merges and the sandbox for depute's agents.
//!
//! A [`Workspace`] is a folder. A [`View`] is what one agent sees of it: the real files, or a *stage* of unmerged
//! changes laid over another view. Everything here blocks, except running a command.
//!
//! ```
//! # use depute_workspace::{Applied, Planned, Workspace};
//! # let (root, home) = (tempfile::tempdir()?, tempfile::tempdir()?);
//! let workspace = Workspace::open(root.path(), home.path())?;
//! let stage = workspace.view().stage("sub-1", std::time::SystemTime::now());
//! stage.put("notes.txt", b"hello\n")?;
//! assert!(!root.path().join("notes.txt").exists());
//!
//! let lock = workspace.lock_merges()?;
//! if let Planned::Ready(plan) = stage.plan_merge(&lock, None)? {
//!     assert_eq!(workspace.apply(&lock, &plan)?, Applied::Merged);
//!     stage.discard()?;
//! }
//! assert!(root.path().join("notes.txt").exists());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Each module imports only those in the rows below its own.
//!
//! | Module | Holds |
//! |---|---|
//! | `sandbox` | Running commands |
//! | `files`, `merge` | The file tools; merges and undo |
//! | `stage` | Changing a stage on disk, and its diff |
//! | `view` | What one agent sees |
//! | `records` | What is stored about each change |
//! | `change` | Diffs, conflicts and three-way merging, as values |
//! | `workspace` | The root folder, and what is hidden, protected or ignored in it |
//! | `error` | The error type |
//! | `disk`, `encoding` | System calls that never follow a symlink; bytes as text |

mod change;
mod disk;
mod encoding;
mod error;
mod files;
mod merge;
mod records;
mod sandbox;
mod stage;
mod view;
mod workspace;

pub use change::{Applied, Change, Conflict, Diff, FileDiff, IgnoredDiff, Plan, Planned};
pub use encoding::decode;
pub use error::{Error, Result};
pub use files::{Known, Query, Read, Report, Seen, Written, grep_text, page};
pub use merge::MergeLock;
pub use sandbox::{Audience, Exit, Isolation, Output, Sandbox, SandboxConfig, SandboxStatus};
pub use view::View;
pub use workspace::Workspace;
