//! Sessions' journals: how they are stored and loaded, and who reads along.

pub mod checkpoint;
mod hub;
mod journals;
mod recent;
pub mod stored;

pub(crate) use self::hub::Published;
#[cfg(test)]
pub use self::journals::empty_state;
pub use self::{hub::Detail, journals::Journals};
