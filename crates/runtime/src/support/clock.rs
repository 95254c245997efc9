//! The time, as the journal and the user have it.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// Milliseconds since 1970.
pub fn now() -> u64 {
    SystemTime::now()
        .duration_since(UNIX_EPOCH)
        .map_or(0, |since| since.as_millis() as u64)
}

/// A time as the user's clock shows it, such as `Mon 2027-01-04 09:30 +08:00`.
pub fn local_time(at: u64) -> String {
    let time = jiff::Timestamp::from_millisecond(at as i64).unwrap_or_default();
    time.to_zoned_datetime(jiff::tz::TimeZone::system())
        .strftime("%a %F %R %:z")
        .to_string()
}

/// Today's date where the runtime is, such as `2027-01-04`.
pub fn today() -> String {
    jiff::ZonedDateTime::now().date().to_string()
}

/// Gives `work` this long, or returns nothing. Time for which the process was suspended does not count.
pub async fn timeout<T>(limit: Duration, work: impl Future<Output = T>) -> Option<T> {
    const TICK: Duration = Duration::from_secs(1);
    let ticks = async {
        let mut left = limit;
        while !left.is_zero() {
            tokio::time::sleep(left.min(TICK)).await;
            left = left.saturating_sub(TICK);
        }
    };
    tokio::select! {
        biased;
        value = work => Some(value),
        () = ticks => None,
    }
}
