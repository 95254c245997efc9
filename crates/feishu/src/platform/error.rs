//! How a call fails, and when it is worth another try.

use std::time::Duration;

use depute::{Text, text};
use tokio::time::sleep;

const MAX_PAUSE: Duration = Duration::from_secs(60);

#[derive(Clone, Debug, thiserror::Error)]
#[error("{}", self.text())]
pub enum ApiError {
    /// The network, an outage or a rate limit. Feishu asks for at least `wait` before the next attempt.
    Temporary { cause: String, wait: Duration },
    /// The app is set up wrongly, and only the operator can fix it.
    Setup {
        code: i64,
        message: String,
        fix: Text,
    },
    /// This request will never succeed.
    Refused { code: i64, message: String },
}

impl ApiError {
    pub fn temporary(cause: impl ToString) -> Self {
        Self::Temporary {
            cause: cause.to_string(),
            wait: Duration::ZERO,
        }
    }

    /// What one of Feishu's codes means, for a call that needs `scope`.
    pub fn from_code(code: i64, message: &str, scope: &str, wait: Duration) -> Self {
        let message = message.to_owned();
        let fix = match code {
            // Rate limits, a card that is being clicked, a message that is still being sent, and internal errors.
            99991400 | 99991402 | 11020 | 11021 | 230020 | 200810 | 230049 | 1 | 1000040343 => {
                let cause = format!("{message}, code {code}");
                return Self::Temporary { cause, wait };
            }
            99991672 => text!("feishu-fix-scope", scope),
            99991403 => text!("feishu-fix-quota"),
            99991401 | 99991679..=99991681 => text!("feishu-fix-security"),
            230006 | 232025 => text!("feishu-fix-bot"),
            1000040350 => text!("feishu-fix-connections"),
            _ => return Self::Refused { code, message },
        };
        Self::Setup { code, message, fix }
    }

    /// For a call that sends nothing but the credentials, a refusal means that they are wrong.
    pub fn blaming_credentials(self) -> Self {
        let Self::Refused { code, message } = self else {
            return self;
        };
        let fix = text!("feishu-fix-credentials");
        Self::Setup { code, message, fix }
    }

    /// What to tell the operator. [`Text::for_member`] words it for a chat.
    pub fn text(&self) -> Text {
        match self {
            Self::Temporary { cause, .. } => text!("feishu-unreachable", cause),
            Self::Setup { code, message, fix } => {
                text!("feishu-app-refused", message, code = code.to_string(), fix)
            }
            Self::Refused { code, message } => {
                text!("feishu-request-refused", message, code = code.to_string())
            }
        }
    }

    pub fn is_temporary(&self) -> bool {
        matches!(self, Self::Temporary { .. })
    }

    fn pause(&self, failures: u32) -> Duration {
        let backoff = Duration::from_millis(250 << failures.min(10));
        MAX_PAUSE.min(if let Self::Temporary { wait, .. } = self {
            backoff.max(*wait)
        } else {
            backoff
        })
    }
}

impl From<reqwest::Error> for ApiError {
    /// Only the innermost cause is kept, because the long connection's address is a secret.
    fn from(error: reqwest::Error) -> Self {
        Self::temporary(depute::core::text::root_cause(&error.without_url()))
    }
}

impl From<ApiError> for depute::Error {
    fn from(error: ApiError) -> Self {
        Self::Failed(error.text().for_member())
    }
}

/// Tries a few times while the error is temporary.
pub async fn retry_briefly<T, F: Future<Output = Result<T, ApiError>>>(
    attempt: impl Fn() -> F,
) -> Result<T, ApiError> {
    retry(attempt, |error, failures| {
        error.is_temporary() && failures < 5
    })
    .await
}

/// Tries until it works or is refused for good.
pub async fn retry_until_refused<T, F: Future<Output = Result<T, ApiError>>>(
    attempt: impl Fn() -> F,
) -> Result<T, ApiError> {
    retry(attempt, |error, _| {
        !matches!(error, ApiError::Refused { .. })
    })
    .await
}

async fn retry<T, F>(
    attempt: impl Fn() -> F,
    again: fn(&ApiError, u32) -> bool,
) -> Result<T, ApiError>
where
    F: Future<Output = Result<T, ApiError>>,
{
    let mut failures = 0;
    loop {
        match attempt().await {
            Err(error) if again(&error, failures) => sleep(error.pause(failures)).await,
            outcome => return outcome,
        }
        failures = failures.saturating_add(1);
    }
}
