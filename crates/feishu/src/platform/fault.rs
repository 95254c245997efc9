//! How a call fails, and when it is worth another try.

use std::time::Duration;

use tokio::time::sleep;

const LONGEST_PAUSE: Duration = Duration::from_secs(60);

#[derive(Clone, Debug, thiserror::Error)]
pub enum Fault {
    /// The network, an outage or a rate limit.
    #[error("Feishu cannot be reached just now ({cause}).")]
    Passing { cause: String, wait: Duration },
    /// Only the operator can fix it.
    #[error("Feishu refused the app ({cause}). {cure}")]
    Setup { cause: String, cure: String },
    /// This request will never succeed.
    #[error("Feishu refused it ({message}, code {code}).")]
    Refused { code: i64, message: String },
}

impl Fault {
    pub fn passing(cause: impl ToString) -> Self {
        Self::Passing {
            cause: cause.to_string(),
            wait: Duration::ZERO,
        }
    }

    /// What a code means, for a call that needs `scope`.
    pub fn of(code: i64, message: &str, scope: &str, wait: Duration) -> Self {
        let cause = format!("{message}, code {code}");
        let cure = match code {
            // Rate limits, a card that is being clicked, a message that is still being sent, and internal errors.
            99991400 | 99991402 | 11020 | 11021 | 230020 | 200810 | 230049 | 1 | 1000040343 => {
                return Self::Passing { cause, wait };
            }
            99991672 => &format!("Grant it the scope {scope}, and publish a new version."),
            99991403 => "Its monthly quota of calls is spent; raise the quota.",
            99991401 | 99991679..=99991681 => {
                "Check its scopes, and the IP addresses that its security settings allow."
            }
            230006 | 232025 => "Enable its bot, and publish a new version.",
            1000040350 => "It has too many long connections; stop some of its other clients.",
            _ => {
                return Self::Refused {
                    code,
                    message: message.into(),
                };
            }
        };
        Self::Setup {
            cause,
            cure: cure.into(),
        }
    }

    /// The fault of a call that only presents the credentials.
    pub fn blaming_credentials(self) -> Self {
        let Self::Refused { code, message } = self else {
            return self;
        };
        let cure = "Check FEISHU_APP_ID and FEISHU_APP_SECRET. For Lark, set FEISHU_BASE_URL=https://open.larksuite.com.";
        Self::Setup {
            cause: format!("{message}, code {code}"),
            cure: cure.into(),
        }
    }

    pub fn is_passing(&self) -> bool {
        matches!(self, Self::Passing { .. })
    }

    fn pause(&self, failures: u32) -> Duration {
        let backoff = Duration::from_millis(250 << failures.min(10));
        LONGEST_PAUSE.min(if let Self::Passing { wait, .. } = self {
            backoff.max(*wait)
        } else {
            backoff
        })
    }
}

impl From<reqwest::Error> for Fault {
    /// Only the innermost cause is kept, because the long connection's address is a secret.
    fn from(error: reqwest::Error) -> Self {
        Self::passing(depute::core::text::root_cause(&error.without_url()))
    }
}

impl From<Fault> for depute::Error {
    fn from(fault: Fault) -> Self {
        Self::Failed(fault.to_string().into())
    }
}

/// Tries a few times while the fault may pass.
pub async fn retry_briefly<T, F: Future<Output = Result<T, Fault>>>(
    attempt: impl Fn() -> F,
) -> Result<T, Fault> {
    retry(attempt, |fault, failures| {
        fault.is_passing() && failures < 5
    })
    .await
}

/// Tries until it works or is refused for good.
pub async fn retry_until_refused<T, F: Future<Output = Result<T, Fault>>>(
    attempt: impl Fn() -> F,
) -> Result<T, Fault> {
    retry(attempt, |fault, _| !matches!(fault, Fault::Refused { .. })).await
}

async fn retry<T, F>(attempt: impl Fn() -> F, again: fn(&Fault, u32) -> bool) -> Result<T, Fault>
where
    F: Future<Output = Result<T, Fault>>,
{
    let mut failures = 0;
    loop {
        match attempt().await {
            Err(fault) if again(&fault, failures) => sleep(fault.pause(failures)).await,
            outcome => return outcome,
        }
        failures = failures.saturating_add(1);
    }
}
