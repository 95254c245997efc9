//! Roles: what an agent is told, and what it may use.

mod file;
mod role;
mod tool_names;

use std::{
    collections::BTreeMap,
    fs::File,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use depute_core::text;
use depute_text::{Text, text};
use depute_workspace::Workspace;
use serde::Serialize;

use crate::support::files;

pub use self::role::{Role, RoleProblem};

/// The role of a sub-agent for which none is named.
pub(crate) const DEFAULT_WORKER: &str = "worker";
const MAX_FILES: usize = 1_000;
const MAX_DEPTH: usize = 4;

static BUILT_IN: LazyLock<[Role; 5]> = LazyLock::new(|| {
    [
        include_str!("../../../prompts/roles/lead.md"),
        include_str!("../../../prompts/roles/lead-alone.md"),
        include_str!("../../../prompts/roles/worker.md"),
        include_str!("../../../prompts/roles/explorer.md"),
        include_str!("../../../prompts/roles/reviewer.md"),
    ]
    .map(|text| file::parse("built in", Ok(text), &|_| true).0)
});

/// Where roles come from, besides a workspace.
pub(crate) struct RoleSources {
    /// The data folder.
    pub home: PathBuf,
    /// Whether role files and `AGENTS.md` are read.
    pub reads_files: bool,
    /// Whether the built-in lead has the tools for handing out work.
    pub can_delegate: bool,
    pub in_code: Vec<Role>,
    /// The names of the tools that every user has.
    pub tools: Vec<String>,
}

/// The roles in force in a workspace.
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Roles {
    /// By name.
    pub roles: Vec<Role>,
    /// What is wrong in their files.
    pub problems: Vec<RoleProblem>,
}

impl Roles {
    /// Later sources replace earlier ones by name: built in, the data folder, `.claude/agents`, `.depute/agents`, code.
    pub(crate) fn load(sources: &RoleSources, workspace: &Workspace) -> Self {
        let [lead, lead_alone, workers @ ..] = &*BUILT_IN;
        let mut roles: BTreeMap<String, Role> = workers
            .iter()
            .map(|role| (role.name.clone(), role.clone()))
            .collect();
        let mut problems = Vec::new();
        let home = sources.home.as_path();
        let root = workspace.root();
        let folders = [
            (home, "agents"),
            (root, ".claude/agents"),
            (root, ".depute/agents"),
        ];
        for (base, folder) in folders.into_iter().filter(|_| sources.reads_files) {
            let mut defined: BTreeMap<String, Role> = BTreeMap::new();
            let (files, fault) = role_files(&base.join(folder), (base == root).then_some(root));
            problems.extend(fault.map(|message| RoleProblem {
                file: folder.into(),
                line: 1,
                message,
            }));
            for path in files {
                let source = path.strip_prefix(base).unwrap_or(&path).to_string_lossy();
                let text = match base == root {
                    true => files::read(workspace, &source),
                    false => File::open(&path)
                        .map_err(|error| error.to_string().into())
                        .and_then(files::read_text),
                };
                let (mut role, found) = file::parse(&source, text.as_deref(), &|tool| {
                    sources.tools.iter().any(|name| name == tool)
                });
                problems.extend(found);
                if let Some(first) = defined.get(&role.name) {
                    let message = text!("role-name-taken", name = role.name, file = first.source);
                    let problem = RoleProblem {
                        file: source.to_string(),
                        line: 1,
                        message,
                    };
                    role.broken = Some(problem.text());
                    role.lead = role.lead || first.lead;
                    problems.push(problem);
                }
                defined.insert(role.name.clone(), role);
            }
            roles.extend(defined);
        }
        roles.extend(
            sources
                .in_code
                .iter()
                .map(|role| (role.name.clone(), role.clone())),
        );
        let mut roles: Vec<Role> = roles.into_values().collect();
        if !roles.iter().any(|role| role.lead) {
            let lead = if sources.can_delegate {
                lead
            } else {
                lead_alone
            };
            roles.insert(0, lead.clone());
        }
        Self { roles, problems }
    }

    /// The usable roles that talk to the user.
    pub fn leads(&self) -> impl Iterator<Item = &Role> {
        self.roles
            .iter()
            .filter(|role| role.lead && role.broken.is_none())
    }

    /// The usable roles for sub-agents.
    pub fn workers(&self) -> impl Iterator<Item = &Role> {
        self.roles
            .iter()
            .filter(|role| !role.lead && role.broken.is_none())
    }

    /// A usable role for a lead or for a sub-agent, or why there is none of that name.
    pub(crate) fn find(&self, name: &str, lead: bool) -> Result<&Role, Text> {
        let of_kind = || self.roles.iter().filter(|role| role.lead == lead);
        let exact = of_kind().find(|role| role.name == name);
        match exact.or_else(|| of_kind().find(|role| role.name.eq_ignore_ascii_case(name))) {
            Some(Role {
                broken: Some(problem),
                ..
            }) => Err(text!("role-broken", name, problem)),
            Some(role) => Ok(role),
            None => {
                let usable: Vec<_> = of_kind()
                    .filter(|role| role.broken.is_none())
                    .map(|role| role.name.as_str())
                    .collect();
                Err(text!("role-unknown", name, roles = usable.join(", ")))
            }
        }
    }

    /// One line for each role. Descriptions are cut shorter as the list grows.
    pub(crate) fn menu(roles: &[&Role]) -> String {
        let chars = (8_000 / roles.len().max(1)).clamp(80, 600);
        let line = |role: &&Role| {
            format!(
                "- {}: {}",
                role.name,
                text::headline(&role.description.replace('\n', " "), chars)
            )
        };
        roles.iter().map(line).collect::<Vec<_>>().join("\n")
    }
}

/// The files to read in a folder of roles, and why any are left out. Even the names of those outside `within` are private.
fn role_files(folder: &Path, within: Option<&Path>) -> (Vec<PathBuf>, Option<Text>) {
    if within.is_some_and(|root| {
        folder
            .canonicalize()
            .is_ok_and(|real| !real.starts_with(root))
    }) {
        return (Vec::new(), Some(text!("role-folder-outside")));
    }
    let mut files = markdown_files(folder, MAX_DEPTH);
    let fault = (files.len() > MAX_FILES).then(|| text!("role-too-many-files", count = MAX_FILES));
    files.truncate(MAX_FILES);
    (files, fault)
}

fn markdown_files(folder: &Path, depth: usize) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let is_aside = |name: &std::ffi::OsStr| {
        name.as_encoded_bytes().starts_with(b".") || name.eq_ignore_ascii_case("README.md")
    };
    let visible = entries.filter(|entry| !is_aside(&entry.file_name()));
    let mut files: Vec<PathBuf> = visible
        .flat_map(|entry| match entry.path() {
            path if path
                .extension()
                .is_some_and(|extension| extension.eq_ignore_ascii_case("md")) =>
            {
                vec![path]
            }
            path if depth > 0 && entry.file_type().is_ok_and(|kind| kind.is_dir()) => {
                markdown_files(&path, depth - 1)
            }
            _ => Vec::new(),
        })
        .collect();
    files.sort();
    files
}
