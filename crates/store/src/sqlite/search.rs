//! Searching messages with SQLite's full-text index.

use crate::{
    Search,
    database::{Statement, sql},
};

pub fn search(search: &Search, words: &[String]) -> Statement {
    let select = "SELECT id, session_name, speaker, text FROM said_words CROSS JOIN said ON id = said_words.rowid
                  WHERE said_words MATCH '\"§' || hex($1) || '\"' || $5 AND user_name = $1
                  AND said_words.rowid >= $2 AND said_words.rowid < $3 ORDER BY said_words.rowid DESC LIMIT $4";
    let (from, to) = search.ids();
    let terms: String = words.iter().map(|word| format!(" \"{word}\"")).collect();
    sql!(select, search.user.as_str(), from, to, search.limit, terms)
}
