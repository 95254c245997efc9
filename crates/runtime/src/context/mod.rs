//! What a prompt is made from: the roles, and the project's instructions.

pub mod project;
pub mod roles;
