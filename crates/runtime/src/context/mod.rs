//! What a prompt is made from: roles, instructions, skills and commands, and where their files are.

pub mod commands;
pub mod environment;
mod front_matter;
pub mod instructions;
mod location;
pub mod problem;
pub mod project;
pub mod roles;
pub mod skills;
pub mod sources;
