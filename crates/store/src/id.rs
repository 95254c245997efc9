//! Ids for sessions, commands and processes.

/// A random id of 16 hexadecimal digits.
pub fn random_id() -> String {
    format!("{:016x}", fastrand::u64(..))
}
