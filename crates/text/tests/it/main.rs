//! Tests of the catalogue, and of the texts that are made from it.

mod catalog;
mod sources;
mod text;
