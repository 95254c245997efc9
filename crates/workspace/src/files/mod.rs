//! The file tools.

mod document;
mod edit;
mod known;
mod read;
mod search;
mod text;
mod write;

pub use known::{Known, Seen};
pub use read::Read;
pub use search::grep_text;
pub use text::page;
pub use write::Written;
