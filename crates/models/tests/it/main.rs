//! The clients, against a scripted provider on real HTTP.

mod catalog;
#[cfg(target_os = "linux")]
mod connections;
mod failures;
mod fallback;
mod formats;
mod fuzz;
mod guard;
mod markup;
mod quirks;
mod reasoning;
mod samples;
mod schemas;
mod streams;
mod support;
