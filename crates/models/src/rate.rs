//! Rate limits and waits, as headers state them.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp, fmt::rfc2822::DateTimeParser};
use reqwest::header::HeaderMap;

use crate::{Allowance, RateHints};

/// The names of a limit's size, remainder and time of reset.
type Names = [&'static str; 3];

macro_rules! names {
    ($before:literal, $after:literal) => {
        [
            concat!($before, "limit", $after),
            concat!($before, "remaining", $after),
            concat!($before, "reset", $after),
        ]
    };
}

const REQUESTS: [Names; 2] = [
    names!("x-ratelimit-", "-requests"),
    names!("anthropic-ratelimit-requests-", ""),
];
const TOKENS: [Names; 3] = [
    names!("x-ratelimit-", "-tokens"),
    names!("anthropic-ratelimit-tokens-", ""),
    names!("anthropic-ratelimit-input-tokens-", ""),
];

pub(crate) fn hints(headers: &HeaderMap) -> RateHints {
    let allowance = |[limit, remaining, reset]: &Names| {
        Some(Allowance {
            limit: text(headers, limit)?
                .parse()
                .ok()
                .filter(|&limit| limit > 0)?,
            remaining: text(headers, remaining)?.parse().ok()?,
            reset: wait(text(headers, reset)?, headers)?,
        })
    };
    RateHints {
        requests: REQUESTS.iter().find_map(allowance),
        tokens: TOKENS.iter().find_map(allowance),
    }
}

pub(crate) fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let precise =
        text(headers, "retry-after-ms").and_then(|ms| seconds(ms.parse::<f64>().ok()? / 1000.0));
    precise.or_else(|| wait(text(headers, "retry-after")?, headers))
}

pub(crate) fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    Some(headers.get(name)?.to_str().ok()?.trim())
}

/// Reads `1.5` (seconds), `6m0s` or `120ms`.
pub(crate) fn duration(text: &str) -> Option<Duration> {
    match text.parse() {
        Ok(number) => seconds(number),
        Err(_) => text.parse::<SignedDuration>().ok()?.try_into().ok(),
    }
}

fn seconds(number: f64) -> Option<Duration> {
    Duration::try_from_secs_f64(number).ok()
}

/// Reads a duration or a date. A date is compared with the server's own clock, since ours may be off.
fn wait(value: &str, headers: &HeaderMap) -> Option<Duration> {
    let date = |value: &str| {
        value
            .parse()
            .or_else(|_| DateTimeParser::new().parse_timestamp(value))
            .ok()
    };
    duration(value).or_else(|| {
        let then: Timestamp = date(value)?;
        let now = text(headers, "date")
            .and_then(date)
            .unwrap_or_else(Timestamp::now);
        Some(then.duration_since(now).try_into().unwrap_or_default())
    })
}
