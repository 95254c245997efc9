//! The states of a few sessions that were used lately, so that a message costs what is new and not the whole journal.

use std::time::Duration;

use depute_core::state::State;
use parking_lot::Mutex;
use tokio::time::Instant;

const ROOM: usize = 16;
const KEPT_FOR: Duration = Duration::from_secs(600);

/// A journal only grows, so a state here is never wrong, only behind.
#[derive(Default)]
pub(crate) struct RecentStates(Mutex<Vec<Kept>>);

struct Kept {
    session: String,
    since: Instant,
    state: State,
}

impl RecentStates {
    pub fn take(&self, session: &str) -> Option<State> {
        self.0
            .lock()
            .extract_if(.., |kept| kept.session == session)
            .next()
            .map(|kept| kept.state)
    }

    /// `state` must hold only stored entries. Where room is short, the one that is quickest to fold again gives way.
    pub fn put(&self, session: &str, state: State) {
        let mut recent = self.0.lock();
        recent.retain(|kept| kept.session != session);
        let place = recent.partition_point(|kept| kept.state.position > state.position);
        recent.insert(
            place,
            Kept {
                session: session.to_owned(),
                since: Instant::now(),
                state,
            },
        );
        recent.truncate(ROOM);
    }

    pub fn expire(&self) {
        self.0.lock().retain(|kept| kept.since.elapsed() < KEPT_FOR);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn it_keeps_only_the_longest_and_only_for_a_while() {
        let recent = RecentStates::default();
        for position in (1..=ROOM as u64 + 1).rev() {
            let mut state = State::new("ann", "s", 0);
            state.position = position;
            recent.put(&position.to_string(), state);
        }
        recent.expire();
        assert_eq!(
            ["1", "2", "2"].map(|session| recent.take(session).is_some()),
            [false, true, false]
        );
        tokio::time::advance(KEPT_FOR).await;
        recent.expire();
        assert!(recent.take("3").is_none());
    }
}
