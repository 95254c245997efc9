//! Context sizes and prices, which `scripts/update_models.py` takes from LiteLLM's table.
//!
//! The file is searched as text when a model is set up, and only that model's lines are parsed.

use jiff::Timestamp;
use serde::Deserialize;

use crate::Price;

const TABLE: &str = include_str!("litellm.txt");

#[derive(Deserialize)]
pub(crate) struct Listed {
    /// When this line takes over from the model's line before it, in seconds since 1970.
    #[serde(default)]
    from: i64,
    pub context: u64,
    pub price: Option<Price>,
}

/// What holds for a model today.
pub(crate) fn find(provider: &str, name: &str) -> Option<Listed> {
    find_at(provider, name, Timestamp::now())
}

fn find_at(provider: &str, name: &str, now: Timestamp) -> Option<Listed> {
    let start = format!("\n{provider}/{name} ");
    let lines = memchr::memmem::find_iter(TABLE.as_bytes(), &start)
        .filter_map(|at| TABLE[at + start.len()..].lines().next());
    lines
        .map(parse)
        .filter(|listed| listed.from <= now.as_second())
        .last()
}

fn parse(json: &str) -> Listed {
    serde_json::from_str(json).expect("the table is valid")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_is_valid() {
        for line in TABLE.lines().filter(|line| !line.starts_with('#')) {
            assert!(parse(line.split_once(' ').unwrap().1).context > 0, "{line}");
        }
    }

    #[test]
    fn a_scheduled_price_starts_on_its_day() {
        let input = |now: &str| {
            find_at("gemini", "gemini-3.8-flash", now.parse().unwrap())
                .unwrap()
                .price
                .unwrap()
                .input
        };
        assert_eq!(
            [input("2026-12-31T12:00Z"), input("2027-01-01T12:00Z")],
            [0.75, 1.5]
        );
    }
}
