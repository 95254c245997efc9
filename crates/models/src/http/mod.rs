//! Models that are reached over HTTP.

mod fallback;
mod model;
mod response;
mod setup;
mod sse;

pub(crate) use fallback::Fallback;
pub(crate) use model::HttpModel;
pub(crate) use setup::Setup;
