//! The one app that the stand-in knows.

/// The only app's id.
pub const APP_ID: &str = "cli_stand_in";
/// Its secret.
pub const APP_SECRET: &str = "stand-in-secret";
/// Its bot's open id.
pub const BOT: &str = "ou_bot";
