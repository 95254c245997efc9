//! All that a workspace and its user tell agents, as it is at the start of a lead's run.

use std::{
    fmt::Write,
    sync::{Arc, OnceLock},
};

use depute_workspace::Workspace;

use super::{
    commands::Commands,
    instructions::Instructions,
    problem::{FileProblem, Findings},
    roles::{Role, Roles},
    skills::Skills,
    sources::{Folders, Sources},
};
use crate::support::{content::fingerprint, threads::blocking};

/// The most uncommitted files that a lead is told of.
const MAX_STATUS_LINES: usize = 10;

#[derive(Default)]
pub(crate) struct Project {
    pub roles: Roles,
    pub instructions: Instructions,
    pub skills: Skills,
    /// What was passed over in their files, and does no harm.
    pub notes: Vec<FileProblem>,
    /// Changes whenever what agents are told of the project does.
    pub fingerprint: String,
    /// The branch that is checked out, which is empty if there is none. It is absent outside a checkout.
    branch: Option<String>,
    git_status: OnceLock<String>,
    folders: Folders,
}

/// What an agent can do, which decides what it is told of the project.
pub(crate) struct Reader<'a> {
    pub role: &'a Role,
    pub can_delegate: bool,
    pub can_read: bool,
}

impl Project {
    pub async fn load(sources: &Arc<Sources>, workspace: &Workspace) -> Self {
        let sources = sources.clone();
        let workspace = workspace.clone();
        blocking(move || Self::read(&sources, &workspace)).await
    }

    fn read(sources: &Sources, workspace: &Workspace) -> Self {
        let folders = Folders::new(sources, workspace);
        let mut findings = Findings::default();
        let has_shell = sources.roles.tools.iter().any(|tool| tool == "shell");
        let skills = Skills::load(folders.skills(), has_shell, &mut findings);
        let roles = Roles::load(&sources.roles, folders.roles(), &skills, &mut findings);
        let instructions =
            Instructions::load(&folders, &sources.environment.readable, &mut findings);
        let is_checkout = folders
            .project
            .first()
            .is_some_and(|top| top.join(".git").exists());
        let Findings { problems, notes } = findings;
        let mut project = Self {
            roles: Roles { roles, problems },
            instructions,
            skills,
            notes,
            fingerprint: String::new(),
            branch: is_checkout.then(|| workspace.git_branch()).flatten(),
            git_status: OnceLock::new(),
            folders,
        };
        project.fingerprint = fingerprint(project.describe(&Reader {
            role: &Role::default().lead(),
            can_delegate: true,
            can_read: true,
        }));
        project
    }

    /// Reads the slash commands. Only a person who types one needs them.
    pub fn commands(&self, findings: &mut Findings) -> Commands {
        Commands::load(self.folders.commands(), &self.skills, findings)
    }

    /// Whether [`Self::read_git_status`] has anything to do.
    pub fn is_in_checkout(&self) -> bool {
        self.branch.is_some()
    }

    /// Asks git what is uncommitted. That takes time in a large checkout, so it is done only for a new system message.
    pub fn read_git_status(&self, workspace: &Workspace) {
        let Some(changed) = workspace.git_status() else {
            return;
        };
        let status = match changed.len() {
            0 => "Nothing was uncommitted when this conversation began.\n".to_owned(),
            count => format!(
                "When this conversation began, git status listed {count} uncommitted{}:\n{}\n",
                if count > MAX_STATUS_LINES {
                    ", among them"
                } else {
                    ""
                },
                changed[..count.min(MAX_STATUS_LINES)].join("\n")
            ),
        };
        let _ = self.git_status.set(status);
    }

    pub fn git_status(&self) -> &str {
        self.git_status.get().map_or("", String::as_str)
    }

    /// The part of a system message that is about the project. A lead is told of the leads other than itself.
    pub fn describe(
        &self,
        &Reader {
            role,
            can_delegate,
            can_read,
        }: &Reader,
    ) -> String {
        let mut text = match self.branch.as_deref() {
            None => String::new(),
            Some("") => "Git branch: none (detached HEAD)\n".to_owned(),
            Some(branch) => format!("Git branch: {branch}\n"),
        };
        let workers = self
            .roles
            .workers()
            .filter(|worker| can_delegate && role.may_start(&worker.name));
        let leads = self
            .roles
            .leads()
            .filter(|lead| role.lead && lead.name != role.name);
        let lists: [(_, Vec<_>); 2] = [
            ("Roles for sub-agents", workers.collect()),
            ("Other leads", leads.collect()),
        ];
        for (heading, roles) in lists.iter().filter(|(_, roles)| !roles.is_empty()) {
            let _ = writeln!(text, "\n{heading}:\n{}", Roles::menu(roles));
        }
        if can_read {
            text += &self.skills.describe();
        }
        if role.lead {
            text += &self.instructions.describe_problems();
        }
        text + &self.instructions.describe()
    }
}
