//! Replacements for call ids that a server would refuse. They depend only on the history, so a prefix stays stable.

use std::collections::{HashMap, HashSet};

use depute_core::message::Reply;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::quirks::{Quirk, Quirks};

const SHORT_LENGTH: usize = 9;

#[derive(Default)]
pub(crate) struct CallIds {
    /// The hashes of the ids that have gone on the wire.
    used: HashSet<u64>,
    /// The replacement for each id of the latest reply that needed one.
    renamed: HashMap<String, String>,
}

impl CallIds {
    /// Gives each call of the next reply an id that the server takes and that no earlier call has.
    pub fn assign(&mut self, reply: &Reply, quirks: Quirks, format_takes: impl Fn(&str) -> bool) {
        let short = quirks.has(Quirk::ShortCallIds);
        let takes = |id: &str| match short {
            true => id.len() == SHORT_LENGTH && id.bytes().all(|byte| byte.is_ascii_alphanumeric()),
            false => !id.is_empty() && format_takes(id),
        };
        self.renamed.clear();
        for call in &reply.calls {
            let taken = takes(&call.id);
            if taken && self.used.insert(xxh3_64(call.id.as_bytes())) {
                continue;
            }
            // Kimi was trained on ids such as `functions.read:7`, and writes bad calls after seeing others.
            let stem = call
                .id
                .rsplit_once(':')
                .map(|(stem, _)| stem)
                .filter(|_| taken);
            for number in self.used.len() as u64.. {
                let hash = xxh3_64_with_seed(call.id.as_bytes(), number);
                let replacement = match stem
                    .map(|stem| format!("{stem}:{number}"))
                    .filter(|id| takes(id))
                {
                    Some(numbered) => numbered,
                    None if short => format!("{hash:016x}")[..SHORT_LENGTH].to_owned(),
                    None => format!("call_{hash:016x}"),
                };
                if self.used.insert(xxh3_64(replacement.as_bytes())) {
                    self.renamed.insert(call.id.clone(), replacement);
                    break;
                }
            }
        }
    }

    /// The id under which a call of the latest reply goes on the wire.
    pub fn on_wire<'a>(&'a self, id: &'a str) -> &'a str {
        self.renamed.get(id).map_or(id, String::as_str)
    }
}
