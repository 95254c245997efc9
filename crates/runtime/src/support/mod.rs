//! Small things that every floor uses.

pub mod clock;
pub mod content;
pub mod error;
pub mod files;
pub mod images;
pub mod registry;
pub mod threads;
