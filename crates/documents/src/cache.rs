//! The latest conversions, by content. They expire, so that an idle process holds none.

use std::{
    collections::VecDeque,
    hash::{BuildHasher, RandomState},
    sync::{Arc, LazyLock},
    thread,
    time::{Duration, Instant},
};

use parking_lot::Mutex;

use crate::{Format, Unreadable};

const MAX_BYTES: usize = 32 << 20;
const MAX_ENTRIES: usize = 256;
const LIFETIME: Duration = Duration::from_secs(300);

pub type Converted = Result<Arc<str>, Unreadable>;

/// The hash has a secret key, so that one user cannot make a file that passes for another's.
#[derive(Clone, Copy, PartialEq)]
pub struct Key(u64, usize);

impl Key {
    pub fn of(format: Format, bytes: &[u8]) -> Self {
        static HASHER: LazyLock<RandomState> = LazyLock::new(RandomState::new);
        Self(HASHER.hash_one((format, bytes)), bytes.len())
    }
}

struct Entry {
    key: Key,
    converted: Converted,
    expires: Instant,
}

struct Cache {
    /// The first expires first.
    entries: VecDeque<Entry>,
    has_sweeper: bool,
}

static CACHE: Mutex<Cache> = Mutex::new(Cache {
    entries: VecDeque::new(),
    has_sweeper: false,
});

pub fn get(key: Key) -> Option<Converted> {
    let entries = &mut CACHE.lock().entries;
    let at = entries.iter().position(|entry| entry.key == key)?;
    let converted = entries[at].converted.clone();
    // A failure may have come from a busy machine, so asking again does not prolong it.
    if converted.is_ok() {
        let mut entry = entries.remove(at)?;
        entry.expires = Instant::now() + LIFETIME;
        entries.push_back(entry);
    }
    Some(converted)
}

pub fn put(key: Key, converted: Converted) {
    let mut cache = CACHE.lock();
    cache.entries.push_back(Entry {
        key,
        converted,
        expires: Instant::now() + LIFETIME,
    });
    let size = |entry: &Entry| entry.converted.as_ref().map_or(0, |text| text.len());
    while cache.entries.len() > MAX_ENTRIES
        || cache.entries.iter().map(size).sum::<usize>() > MAX_BYTES
    {
        cache.entries.pop_front();
    }
    if !cache.has_sweeper {
        cache.has_sweeper = thread::Builder::new().spawn(sweep).is_ok();
    }
}

fn sweep() {
    loop {
        let mut cache = CACHE.lock();
        let now = Instant::now();
        cache.entries.retain(|entry| entry.expires > now);
        let Some(next) = cache.entries.front().map(|entry| entry.expires) else {
            cache.has_sweeper = false;
            return;
        };
        drop(cache);
        thread::sleep(next - now);
    }
}
