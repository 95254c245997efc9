//! Sessions' journals: how they are stored and loaded, and who reads along.

pub mod checkpoint;
mod hub;
mod journals;
mod recent;
pub mod stored;

#[cfg(test)]
pub use self::journals::empty_state;
pub use self::{
    hub::{Detail, Update},
    journals::Journals,
};
