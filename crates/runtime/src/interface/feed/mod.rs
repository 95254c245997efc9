//! Following a session: its view, and then each change to it.

mod event;
mod projection;
mod reader;
#[cfg(feature = "openapi")]
mod schema;
mod stream;
mod update;

pub(crate) use self::{projection::Projection, reader::Reader};
pub use self::{stream::Feed, update::Update};
