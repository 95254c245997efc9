//! One server in the usual `mcpServers` shape.

use std::{collections::BTreeMap, num::NonZeroU32, path::PathBuf, time::Duration};

use depute_text::{Text, text};
use serde::{Deserialize, Serialize};

/// A first `npx -y` downloads the server.
const STARTUP_TIMEOUT_S: u32 = 60;
/// For a start that holds up at most the one user who asked for it.
const LONG_STARTUP_TIMEOUT_S: u32 = 300;
const IDLE_TIMEOUT_S: u32 = 600;
const CALL_TIMEOUT_S: u32 = 120;

/// Other programs read the same file, so their keys are passed over.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Definition {
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    pub transport: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub args: Vec<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub env: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cwd: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub headers: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    startup_timeout_s: Option<NonZeroU32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    timeout_s: Option<NonZeroU32>,
    // The rest gives a server no more rights, so it is left out of what the user trusts.
    #[serde(skip_serializing)]
    timeout: serde_json::Value,
    #[serde(skip_serializing)]
    idle_timeout_s: Option<NonZeroU32>,
    #[serde(skip_serializing)]
    pub shared: bool,
    #[serde(skip_serializing)]
    pub disabled: bool,
    /// The user's folder that it has been moved into, if any.
    #[serde(skip)]
    pub folder: Option<PathBuf>,
}

/// A variable's value if it is set, or why it may not be used.
pub type Lookup<'a> = dyn Fn(&str) -> Result<Option<&'a str>, Text> + 'a;

impl Definition {
    pub fn startup_timeout(&self) -> Duration {
        Duration::from_secs(
            self.startup_timeout_s
                .map_or(STARTUP_TIMEOUT_S, Into::into)
                .into(),
        )
    }

    /// The wait for a server that is known to work, and may have to download itself again.
    pub fn long_startup_timeout(&self) -> Duration {
        Duration::from_secs(
            self.startup_timeout_s
                .map_or(LONG_STARTUP_TIMEOUT_S, Into::into)
                .into(),
        )
    }

    /// How long a start goes on, also when nobody waits for it any more.
    pub fn startup_limit(&self) -> Duration {
        self.startup_timeout()
            .max(Duration::from_secs(LONG_STARTUP_TIMEOUT_S.into()))
    }

    pub fn call_timeout(&self) -> Duration {
        let own = self
            .timeout_s
            .map(|seconds| Duration::from_secs(seconds.get().into()));
        own.or_else(|| self.common_timeout())
            .unwrap_or(Duration::from_secs(CALL_TIMEOUT_S.into()))
    }

    /// Claude Code counts `timeout` in milliseconds, from 1,000 up. Cline counts it in seconds.
    fn common_timeout(&self) -> Option<Duration> {
        let count = self.timeout.as_f64().filter(|count| *count > 0.0)?;
        Duration::try_from_secs_f64(if count < 1_000.0 {
            count
        } else {
            count / 1_000.0
        })
        .ok()
    }

    pub fn idle_timeout(&self) -> Duration {
        Duration::from_secs(
            self.idle_timeout_s
                .map_or(IDLE_TIMEOUT_S, Into::into)
                .into(),
        )
    }

    /// Replaces each `${NAME}` and `${NAME:-default}`.
    pub fn expand(mut self, lookup: &Lookup<'_>) -> Result<Self, Text> {
        let single = [&mut self.command, &mut self.cwd, &mut self.url]
            .into_iter()
            .flatten();
        for text in single
            .chain(&mut self.args)
            .chain(self.env.values_mut())
            .chain(self.headers.values_mut())
        {
            *text = expand(text, lookup)?;
        }
        Ok(self)
    }
}

fn expand(mut text: &str, lookup: &Lookup<'_>) -> Result<String, Text> {
    let mut expanded = String::new();
    while let Some((before, rest)) = text.split_once("${")
        && let Some((inside, after)) = rest.split_once('}')
    {
        let (name, default) = inside
            .split_once(":-")
            .map_or((inside, None), |(name, default)| (name, Some(default)));
        expanded += before;
        expanded += lookup(name)?
            .or(default)
            .ok_or_else(|| text!("mcp-needs-variable", name))?;
        text = after;
    }
    Ok(expanded + text)
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn the_timeout_of_other_programs_is_read_in_either_unit() {
        let cases = [
            (r#"{"timeout": 300000}"#, 300),
            (r#"{"timeout": 30}"#, 30),
            (r#"{"timeout": 30, "timeout_s": 5}"#, 5),
            (r#"{"timeout": "soon"}"#, 120),
            (r#"{"timeout": 0}"#, 120),
        ];
        for (json, seconds) in cases {
            assert_eq!(
                serde_json::from_str::<Definition>(json)
                    .unwrap()
                    .call_timeout()
                    .as_secs(),
                seconds,
                "{json}"
            );
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn variables_expand_once_and_all_else_stays(before in "[a中}:-]{0,9}", value in "[a${}]{0,9}", after in "[a${:-]{0,9}") {
            let lookup = |name: &str| Ok((name == "SET").then_some(value.as_str()));
            let expanded = expand(&format!("{before}${{SET:-no}}${{UNSET:-yes}}{after}"), &lookup);
            prop_assert_eq!(expanded, Ok(format!("{before}{value}yes{after}")));
        }
    }
}
