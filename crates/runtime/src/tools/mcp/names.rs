//! The names under which agents know the servers' tools.

use std::collections::{HashMap, HashSet};

use depute_core::text;

use crate::support::content::fingerprint;

const MAX_NAME: usize = 64;
const MAX_SERVER_NAME: usize = 32;

/// A name is never given to a second tool, since agents may still hold the first one's description.
pub struct Names {
    taken: HashSet<String>,
    given: HashMap<(String, String), String>,
}

impl Names {
    pub fn beside(taken: impl IntoIterator<Item = String>) -> Self {
        Self {
            taken: taken.into_iter().collect(),
            given: HashMap::new(),
        }
    }

    pub fn of(&mut self, server: &str, tool: &str) -> String {
        let name = self.given.entry((server.into(), tool.into()));
        name.or_insert_with(|| unique_name(server, tool, &mut self.taken))
            .clone()
    }
}

/// `mcp__SERVER__TOOL`, ending in a hash if that is too long or taken.
fn unique_name(server: &str, tool: &str, taken: &mut HashSet<String>) -> String {
    let plain = |name: &str| name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
    // With `__` in a server's part, a role that names one server could be given another's tools.
    let prefix = plain(server)
        .split('_')
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join("_");
    let prefix = if prefix.is_empty() {
        fingerprint(server)[..8].to_owned()
    } else {
        prefix
    };
    let whole = format!(
        "mcp__{}__{}",
        text::head(&prefix, MAX_SERVER_NAME).trim_end_matches('_'),
        plain(tool)
    );
    let mut name = whole.clone();
    while name.len() > MAX_NAME || !taken.insert(name.clone()) {
        let hash = fingerprint(format!("{server}\n{tool}\n{name}"));
        name = format!("{}_{}", text::head(&whole, MAX_NAME - 9), &hash[..8]);
    }
    name
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn names_are_valid_and_unique(offers in vec(("[a._中]{0,3}|[a_]{70}", "[b./中]{0,2}|b{70}[cd]"), 0..30)) {
            let mut taken = HashSet::new();
            let names: HashSet<_> = offers.iter().map(|(server, tool)| unique_name(server, tool, &mut taken)).collect();
            prop_assert_eq!(names.len(), offers.len());
            for name in names {
                prop_assert!(name.len() <= 64 && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'), "{name}");
            }
        }
    }
}
