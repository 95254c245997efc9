//! The file tools.

mod document;
mod edit;
mod found;
mod glob;
mod grep;
mod known;
mod near_miss;
mod page;
mod read;
mod search;
mod write;

pub use grep::{Query, Report, grep_text};
pub use known::{Known, Seen};
pub use page::page;
pub use read::Read;
pub use write::Written;
