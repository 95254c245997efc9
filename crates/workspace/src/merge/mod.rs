//! Plans merges and undos, and lands them so that a crash at any point loses nothing.

mod apply;
mod checkpoint;
mod finish_recording;
mod forget;
mod into_stage;
mod landing;
mod lock;
mod plan;
mod swap;
#[cfg(test)]
mod tests;
mod undo;

pub use lock::MergeLock;
