//! Tests of the crate through its public interface, on real folders.

mod brokering;
mod catching_up;
mod commands;
mod confinement;
mod editing;
mod encodings;
mod ignored;
mod merging;
mod model;
mod power;
mod races;
mod reading;
mod recording;
mod sandboxing;
mod site;
