//! Jupyter notebooks, shown as their cells and edited as they are shown.

mod edit;
mod render;

pub use edit::edit;
pub(crate) use render::render;
use serde_json::Value;

/// Starts a cell, as in the scripts of Jupytext and VS Code.
const CELL_MARK: &str = "# %%";
/// Starts each line of a cell's output.
const OUTPUT_MARK: &str = "#>";

/// The format allows a text to be one string or a list of lines.
fn joined(text: &Value) -> String {
    match text {
        Value::Array(lines) => lines.iter().filter_map(Value::as_str).collect(),
        _ => text.as_str().unwrap_or_default().to_owned(),
    }
}
