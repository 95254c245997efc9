//! What the engine is supplied with: configuration, the database, models, users' settings and workspaces.

pub mod config;
pub mod database;
pub mod gateway;
pub mod models;
pub mod profile;
pub mod secrets;
pub mod sent_files;
pub mod stages;
pub mod tenant;
pub mod tenants;
pub mod workspaces;
