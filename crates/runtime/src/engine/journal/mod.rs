//! Sessions' journals: how they are stored and loaded, and who reads along.

mod hub;
mod journals;
mod recent;
pub mod stored;

pub use self::{
    hub::{Detail, Update},
    journals::Journals,
};
