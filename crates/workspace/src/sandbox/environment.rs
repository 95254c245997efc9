//! The variables that a command gets.

use std::{
    collections::BTreeMap,
    env,
    ffi::OsString,
    path::{Path, PathBuf},
};

use super::config::{Audience, SandboxConfig};

type Variables = BTreeMap<OsString, OsString>;

const SYSTEM_PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

/// Nobody is there to page through output or answer a prompt.
const UNATTENDED: [(&str, &str); 5] = [
    ("TERM", "dumb"),
    ("NO_COLOR", "1"),
    ("PAGER", "cat"),
    ("GIT_PAGER", "cat"),
    ("GIT_TERMINAL_PROMPT", "0"),
];

/// Without these, package managers retry for a minute before they use what is installed.
const OFFLINE: [(&str, &str); 4] = [
    ("CARGO_NET_OFFLINE", "true"),
    ("npm_config_offline", "true"),
    ("UV_OFFLINE", "1"),
    ("PIP_RETRIES", "0"),
];

const LOCALE: &str = "LANG LANGUAGE LC_ALL LC_CTYPE TZ";
const PROXIES: &str =
    "HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy https_proxy all_proxy no_proxy";

/// Each names a toolchain's folder or a file of certificates, which the terminal user's commands may read.
pub(super) const LOCATIONS: &str = "RUSTUP_HOME PYENV_ROOT VIRTUAL_ENV CONDA_PREFIX NVM_DIR VOLTA_HOME PNPM_HOME \
    BUN_INSTALL ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR GOROOT GOMODCACHE JAVA_HOME ANDROID_HOME DOTNET_ROOT RBENV_ROOT \
    SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE CURL_CA_BUNDLE PIP_CERT GIT_SSL_CAINFO";

/// These select or tune a toolchain. Some must match, or what is already built would be built again.
const TUNING: &str = "USER LOGNAME CARGO_HOME RUSTUP_TOOLCHAIN RUSTFLAGS RUSTDOCFLAGS RUST_BACKTRACE CARGO_INCREMENTAL \
    PYENV_VERSION PYTHONPATH PYTHONDONTWRITEBYTECODE NODE_PATH NODE_OPTIONS GOPATH GOFLAGS GOTOOLCHAIN GEM_HOME GEM_PATH \
    CC CXX AR CFLAGS CXXFLAGS CPPFLAGS LDFLAGS CPATH LIBRARY_PATH LD_LIBRARY_PATH PKG_CONFIG_PATH CMAKE_PREFIX_PATH";

/// The `PATH` in the sandbox.
pub(super) fn search_path(config: &SandboxConfig) -> Vec<PathBuf> {
    let inherited = env::var_os("PATH").filter(|_| config.audience == Audience::Terminal);
    let programs = |folder: &PathBuf| {
        Some(folder.join("bin"))
            .filter(|bin| bin.is_dir())
            .unwrap_or(folder.clone())
    };
    let listed = config.toolchains.iter().map(programs);
    listed
        .chain(env::split_paths(&inherited.unwrap_or(SYSTEM_PATH.into())))
        .collect()
}

/// Only what is listed here, so that no secret gets in under a name that nobody thought of.
pub(super) fn confined(config: &SandboxConfig, home: &Path) -> Variables {
    let terminal = config.audience == Audience::Terminal;
    let lists = [
        (LOCALE, true),
        (LOCATIONS, terminal),
        (TUNING, terminal),
        (PROXIES, config.network),
    ];
    let names = lists
        .into_iter()
        .filter(|(_, wanted)| *wanted)
        .flat_map(|(list, _)| list.split_whitespace());
    let mut variables: Variables = names
        .filter_map(|name| Some((name.into(), env::var_os(name)?)))
        .collect();
    let holds_password = |value: &OsString| value.as_encoded_bytes().contains(&b'@');
    variables.retain(|name, value| {
        !(PROXIES.split(' ').any(|proxy| name == proxy) && holds_password(value))
    });

    variables.entry("LANG".into()).or_insert("C.UTF-8".into());
    variables.insert(
        "PATH".into(),
        env::join_paths(search_path(config)).unwrap_or(SYSTEM_PATH.into()),
    );
    variables.insert("HOME".into(), home.into());
    // A stage is a file system of its own, at whose edge git would stop looking for the checkout around it.
    variables.insert("GIT_DISCOVERY_ACROSS_FILESYSTEM".into(), "1".into());
    variables.extend(
        OFFLINE
            .into_iter()
            .filter(|_| !config.network)
            .map(|(name, value)| (name.into(), value.into())),
    );
    finish(variables, config)
}

/// All that depute has, except for its own settings and keys.
pub(super) fn unconfined(config: &SandboxConfig) -> Variables {
    let is_ours = |name: &str| name.starts_with("DEPUTE_") || name.ends_with("_API_KEY");
    finish(
        env::vars_os()
            .filter(|(name, _)| !is_ours(&name.to_string_lossy()))
            .collect(),
        config,
    )
}

fn finish(mut variables: Variables, config: &SandboxConfig) -> Variables {
    variables.extend(UNATTENDED.map(|(name, value)| (name.into(), value.into())));
    variables.retain(|name, _| {
        config
            .secret_env
            .iter()
            .all(|secret| name != secret.as_str())
    });
    variables
}
