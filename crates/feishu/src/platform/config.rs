//! The `[feishu]` table, and the environment that overrides it.

use depute::{Error, Result, Runtime, text};
use serde::Deserialize;

const FEISHU: &str = "https://open.feishu.cn";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub app_id: String,
    pub app_secret: String,
    pub base_url: String,
    /// The open ids of the only people who are served, apart from those who are linked.
    pub allow: Option<Vec<String>>,
}

impl Config {
    /// The runtime's Feishu configuration, or none if it names no app.
    pub fn of(runtime: &Runtime) -> Result<Option<Self>> {
        let mut config: Self = runtime.config().table("feishu")?;
        for (name, field) in [
            ("FEISHU_APP_ID", &mut config.app_id),
            ("FEISHU_APP_SECRET", &mut config.app_secret),
            ("FEISHU_BASE_URL", &mut config.base_url),
        ] {
            *field = runtime
                .config()
                .env
                .get(name)
                .unwrap_or(field)
                .trim()
                .to_owned();
        }
        config.base_url = if config.base_url.is_empty() {
            FEISHU
        } else {
            &config.base_url
        }
        .trim_end_matches('/')
        .into();
        let is_address = reqwest::Url::parse(&config.base_url)
            .is_ok_and(|url| matches!(url.scheme(), "http" | "https"));
        let problem = match (config.app_id.is_empty(), config.app_secret.is_empty()) {
            (true, true) => return Ok(None),
            (false, false) if is_address => return Ok(Some(config)),
            (false, false) => text!("feishu-bad-base-url", example = FEISHU),
            _ => text!("feishu-half-credentials"),
        };
        Err(Error::Config(problem))
    }
}
