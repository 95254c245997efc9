//! The names that get special treatment: git's, depute's own, and those of credentials.

use std::path::{Path, PathBuf};

/// depute's configuration in a workspace.
pub(crate) const CONFIGURATION: [&str; 3] = [".depute", ".claude/agents", ".mcp.json"];
/// Starts the name of a file that depute is about to move into place.
pub(crate) const DRAFT_PREFIX: &str = ".depute-draft-";
/// These paths under the home folder are hidden, even when the workspace or a toolchain holds them.
const CREDENTIALS: &str = ".ssh .gnupg .aws .azure .kube .docker .netrc .git-credentials .npmrc .pypirc .pgpass \
    .password-store .config/gh .config/gcloud .config/git/credentials .local/share/keyrings .cargo/credentials \
    .cargo/credentials.toml .m2/settings.xml .gradle/gradle.properties .cache/huggingface/token .claude.json \
    .claude/.credentials.json .codex .bash_history .zsh_history .mozilla .config/google-chrome .config/chromium";

pub(crate) fn home_folder() -> Option<PathBuf> {
    std::env::home_dir()?.canonicalize().ok()
}

pub(crate) fn credentials(home: &Path) -> impl Iterator<Item = PathBuf> {
    CREDENTIALS.split_whitespace().map(|name| home.join(name))
}

pub(crate) fn is_git(name: &str) -> bool {
    name.eq_ignore_ascii_case(".git")
}

/// Upper-casing first also folds letters such as `ſ`, which macOS takes for `s`.
pub(super) fn fold_case(path: &str) -> String {
    if path.is_ascii() {
        path.to_ascii_lowercase()
    } else {
        path.to_uppercase().to_lowercase()
    }
}
