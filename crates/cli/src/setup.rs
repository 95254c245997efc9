//! The configuration that every command starts from.

use depute::{Config, Result};

/// The tables of `config.toml` that this program's front ends read.
const FRONT_ENDS: [&str; 2] = ["server", "feishu"];

pub fn load_config() -> Result<Config> {
    let config = Config::load()?;
    config.check_tables(&FRONT_ENDS)?;
    Ok(config)
}
