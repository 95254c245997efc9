//! What users and their leads have said, searchable by word and by date.

use std::{
    collections::BTreeSet,
    hash::{BuildHasher, RandomState},
    sync::{
        LazyLock,
        atomic::{AtomicU64, Ordering},
    },
};

use rust_stemmers::{Algorithm, Stemmer};

use crate::{
    Result, Search, Store,
    database::{Row, Statement, Transaction, sql},
    search::IDS_PER_MS,
};

const MAX_QUERY_WORDS: usize = 32;

/// One message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Said {
    /// When, in milliseconds since 1970.
    pub at: u64,
    /// The name of its session.
    pub session: String,
    /// Who said it.
    pub speaker: String,
    /// The words.
    pub text: String,
}

impl Said {
    pub(crate) fn insert(self, user: &str, session_id: Option<&str>) -> Statement {
        // Drawing from `fastrand` once for each process would make a seeded simulation's first run differ.
        static COUNT: LazyLock<AtomicU64> =
            LazyLock::new(|| AtomicU64::new(RandomState::new().hash_one(()) % IDS_PER_MS));
        let id = self.at * IDS_PER_MS + COUNT.fetch_add(1, Ordering::Relaxed) % IDS_PER_MS;
        let words = words(&self.text, true)
            .into_iter()
            .collect::<Vec<_>>()
            .join(" ");
        let insert = "INSERT INTO said (id, user_name, session, session_name, speaker, text, words)
                      VALUES ($1, $2, $3, $4, $5, $6, $7)";
        sql!(
            insert,
            id,
            user,
            session_id,
            self.session,
            self.speaker,
            self.text,
            words
        )
    }
}

impl Store {
    /// Adds a message that no session received to a user's history.
    pub async fn add_said(&self, user: &str, said: Said) -> Result<()> {
        self.commit(Transaction::new([said.insert(user, None)]))
            .await
            .map(drop)
    }

    /// The messages that match, each with its cursor.
    pub async fn search(&self, search: &Search) -> Result<Vec<(u64, Said)>> {
        let words: Vec<String> = words(&search.query, false)
            .into_iter()
            .take(MAX_QUERY_WORDS)
            .collect();
        let (from, to) = search.ids();
        let all = "SELECT id, session_name, speaker, text FROM said WHERE user_name = $1 AND id >= $2 AND id < $3
                   ORDER BY id DESC LIMIT $4";
        let statement = match words.is_empty() {
            true => sql!(all, search.user.as_str(), from, to, search.limit),
            false => self.database.search(search, &words),
        };
        let said = |mut row: Row| {
            let id = row.number();
            (
                id,
                Said {
                    at: id / IDS_PER_MS,
                    session: row.text(),
                    speaker: row.text(),
                    text: row.text(),
                },
            )
        };
        self.all(statement, said).await
    }
}

/// The distinct words of a text, English ones as their stems. Scripts without spaces give every pair of neighbours, so
/// that a word of two characters is found; `for_index` adds every single character. A search then needs only exact
/// matches, which an index answers without reading all of them. The index is stored, so this is part of the format.
fn words(text: &str, for_index: bool) -> BTreeSet<String> {
    const MAX_WORD_CHARS: usize = 40;
    let unspaced = |c: &char| matches!(*c, '\u{3040}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..);
    let mut words = BTreeSet::new();
    let stemmer = Stemmer::create(Algorithm::English);
    for run in text.split(|c: char| !c.is_alphanumeric()) {
        let chars: Vec<char> = run.chars().flat_map(char::to_lowercase).collect();
        for part in chars.chunk_by(|a, b| unspaced(a) == unspaced(b)) {
            if !unspaced(&part[0]) {
                words.insert(
                    stemmer
                        .stem(&String::from_iter(part.iter().take(MAX_WORD_CHARS)))
                        .into_owned(),
                );
                continue;
            }
            words.extend(part.windows(2).map(String::from_iter));
            if for_index || part.len() == 1 {
                words.extend(part.iter().map(char::to_string));
            }
        }
    }
    words
}
