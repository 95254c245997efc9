//! The folders in which servers keep each user's files: `mcp/ACCOUNT/SERVER` in the data folder.

use std::path::{Path, PathBuf};

use depute_text::{Text, text};

use super::definition::Definition;
use crate::{
    Config,
    support::{content::fingerprint, files::private_folder},
};

/// Stands for the [`data`] folder in a server's definition.
pub const VARIABLE: &str = "DEPUTE_USER_DIR";
const STARTED_MARK: &str = "started";
const MAX_NAME_BYTES: usize = 64;

/// Unless it is told a path, the reference memory server keeps its file beside its own code, which users may share.
const MEMORY_FILE: &str = "MEMORY_FILE_PATH";

/// What launchers look for in the home folder: the registry to use, and installed languages and packages. A server that
/// has another home still needs the operator's, so each variable is pointed there.
const LAUNCHER_SETTINGS: [(&str, &str); 8] = [
    ("NPM_CONFIG_USERCONFIG", ".npmrc"),
    ("UV_CONFIG_FILE", ".config/uv/uv.toml"),
    ("UV_PYTHON_INSTALL_DIR", ".local/share/uv/python"),
    ("PYTHONUSERBASE", ".local"),
    ("DOCKER_CONFIG", ".docker"),
    ("RUSTUP_HOME", ".rustup"),
    ("ASDF_DATA_DIR", ".asdf"),
    ("VOLTA_HOME", ".volta"),
];

pub fn of_account(config: &Config, account: &str) -> PathBuf {
    config.home.join("mcp").join(account)
}

pub fn of_server(config: &Config, account: &str, server: &str) -> PathBuf {
    let is_plain = server
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
    let name = if is_plain && (1..=MAX_NAME_BYTES).contains(&server.len()) {
        server
    } else {
        &fingerprint(server)
    };
    of_account(config, account).join(name)
}

/// The part of a server's folder that its definition can name. A tool may let agents write there, so it is not the home
/// or working folder, in which a launcher keeps and looks for the server's code.
pub fn data(folder: &Path) -> PathBuf {
    folder.join("data")
}

/// Gives a child a home, a working folder and a temporary folder in `folder`, except where its definition names others.
pub fn move_in(definition: &mut Definition, folder: &Path, config: &Config) -> Result<(), Text> {
    if definition
        .env
        .get(MEMORY_FILE)
        .is_some_and(|file| !Path::new(file).starts_with(folder))
    {
        return Err(text!("mcp-shared-memory", variable = MEMORY_FILE));
    }
    let own = [
        ("HOME", make(folder.join("home"))?),
        ("TMPDIR", make(folder.join("tmp"))?),
        (MEMORY_FILE, make(data(folder))?.join("memory.jsonl")),
    ];
    let operators = LAUNCHER_SETTINGS
        .into_iter()
        .filter_map(|(variable, usual)| {
            let usual = || Some(Path::new(config.env.get("HOME")?).join(usual));
            let path = config.env.get(variable).map(PathBuf::from).or_else(usual)?;
            path.exists().then_some((variable, path))
        });
    for (variable, path) in own.into_iter().chain(operators) {
        definition
            .env
            .entry(variable.into())
            .or_insert_with(|| path.to_string_lossy().into());
    }
    definition
        .cwd
        .get_or_insert(make(folder.join("work"))?.to_string_lossy().into());
    definition.folder = Some(folder.into());
    Ok(())
}

/// An `npx` that was killed while it installed never works again. So until a server has started once in this folder,
/// and may have data beside its code, each start begins with nothing installed.
pub fn clear_unfinished_install(folder: &Path) {
    if !folder.join(STARTED_MARK).exists() {
        let _ = std::fs::remove_dir_all(folder.join("home/.npm/_npx"));
    }
}

pub fn mark_started(folder: &Path) -> std::io::Result<()> {
    std::fs::write(folder.join(STARTED_MARK), "")
}

pub fn make(folder: PathBuf) -> Result<PathBuf, Text> {
    private_folder(folder).map_err(|error| error.text().clone())
}
