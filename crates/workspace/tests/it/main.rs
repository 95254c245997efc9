//! Tests of the crate through its public interface, on real folders.

mod brokering;
mod commands;
mod confinement;
mod editing;
mod merging;
mod model;
mod power;
mod reading;
mod sandboxing;
mod site;
