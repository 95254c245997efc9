//! Where instructions, skills, commands and roles are looked for.

use std::{collections::HashMap, path::PathBuf};

use depute_workspace::Workspace;

use super::{environment::Environment, location::Location, roles::RoleSources};

/// What a runtime's agents are configured by, besides their workspace.
pub(crate) struct Sources {
    /// Whether any file is read at all.
    pub reads_files: bool,
    pub data_folder: PathBuf,
    /// Present when the runtime works for the person who started it. A server's users get neither the personal files of
    /// its account, nor those of a checkout around their workspace.
    pub personal: Option<PersonalFolders>,
    pub roles: RoleSources,
    pub environment: Environment,
}

/// Where other agents keep a person's own files.
#[derive(Clone, Default)]
pub(crate) struct PersonalFolders {
    pub home: Option<Location>,
    pub claude: Option<Location>,
    pub codex: Option<Location>,
}

impl PersonalFolders {
    pub fn from_env(env: &HashMap<String, String>) -> Self {
        let own = |path: &str, label: &str| Location {
            path: path.into(),
            label: label.into(),
            bounds: None,
        };
        let home = env.get("HOME").map(|home| own(home, "~"));
        let folder = |variable: &str, name: &str| match env.get(variable) {
            Some(path) => Some(own(path, path)),
            None => home.as_ref().map(|home| home.join(name)),
        };
        Self {
            claude: folder("CLAUDE_CONFIG_DIR", ".claude"),
            codex: folder("CODEX_HOME", ".codex"),
            home,
        }
    }
}

/// The folders that configure the agents of one workspace.
#[derive(Clone, Default)]
pub(crate) struct Folders {
    pub data: Option<Location>,
    pub personal: PersonalFolders,
    /// From the top of the checkout down to the workspace.
    pub project: Vec<Location>,
}

impl Folders {
    pub fn new(sources: &Sources, workspace: &Workspace) -> Self {
        if !sources.reads_files {
            return Self::default();
        }
        let checkout = sources.personal.as_ref().and_then(|_| workspace.checkout());
        let bounds = checkout.as_ref().unwrap_or(workspace);
        let upwards = workspace
            .root()
            .ancestors()
            .take_while(|folder| folder.starts_with(bounds.root()));
        let locate = |(height, folder): (usize, &std::path::Path)| Location {
            path: folder.to_owned(),
            label: "../".repeat(height),
            bounds: Some(bounds.clone()),
        };
        let mut project: Vec<_> = upwards.enumerate().map(locate).collect();
        project.reverse();
        // A server's users are not told where its data is.
        let label = match sources.personal {
            Some(_) => sources.data_folder.to_string_lossy().into_owned(),
            None => "(data folder)".to_owned(),
        };
        Self {
            data: Some(Location {
                path: sources.data_folder.clone(),
                label,
                bounds: None,
            }),
            personal: sources.personal.clone().unwrap_or_default(),
            project,
        }
    }

    pub fn roles(&self) -> Vec<Location> {
        self.named("agents", [&self.personal.claude], &[".claude", ".depute"])
    }

    pub fn commands(&self) -> Vec<Location> {
        self.named("commands", [&self.personal.claude], &[".claude", ".depute"])
    }

    pub fn skills(&self) -> Vec<Location> {
        let PersonalFolders {
            home,
            claude,
            codex,
        } = &self.personal;
        let shared = home.as_ref().map(|home| home.join(".agents"));
        self.named(
            "skills",
            [codex, claude, &shared],
            &[".codex", ".claude", ".agents", ".depute"],
        )
    }

    /// The folders of this `name`. What a later one holds replaces the same in an earlier one.
    fn named<'a>(
        &'a self,
        name: &str,
        personal: impl IntoIterator<Item = &'a Option<Location>>,
        in_project: &[&str],
    ) -> Vec<Location> {
        let own = personal.into_iter().chain([&self.data]).flatten().cloned();
        let project = (self.project.iter())
            .flat_map(|folder| in_project.iter().map(|tool| folder.join(tool)));
        own.chain(project).map(|folder| folder.join(name)).collect()
    }
}
