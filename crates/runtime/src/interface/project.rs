//! The files that configure a user's agents.

use std::path::Path;

use depute_core::event::Expansion;
use depute_text::text;
use serde::Serialize;

use super::user::User;
use crate::{
    CustomCommand, Error, FileProblem, Result, Roles,
    context::{commands, problem::Findings, project::Project},
    support::threads::blocking,
};

/// All that configures the agents of a workspace.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ProjectFiles {
    /// The instruction files that every agent starts with, in order.
    pub instructions: Vec<String>,
    /// Those that an agent gets when it works on the files that they are about.
    pub later_instructions: Vec<String>,
    /// The skills.
    pub skills: Vec<FoundFile>,
    /// The slash commands, apart from those of skills.
    pub commands: Vec<FoundFile>,
    /// The roles that can be used.
    pub roles: Vec<FoundFile>,
    /// What could not be used, and why.
    pub problems: Vec<FileProblem>,
    /// What was passed over, and does no harm.
    pub notes: Vec<FileProblem>,
}

/// A skill, command or role.
#[derive(Clone, Debug, Serialize)]
pub struct FoundFile {
    /// Its name.
    pub name: String,
    /// Where it is defined.
    pub source: String,
}

impl FoundFile {
    fn new(name: &str, source: &str) -> Self {
        Self {
            name: name.to_owned(),
            source: source.to_owned(),
        }
    }
}

impl User {
    /// The roles of their workspace, and the problems of its roles, instructions and skills.
    pub async fn roles(&self) -> Result<Roles> {
        Ok(self.project_in(&self.workspace).await?.roles)
    }

    /// Looks through their whole workspace for the files that configure agents.
    pub async fn project_files(&self) -> Result<ProjectFiles> {
        let workspace = self
            .runtime
            .workspaces()
            .open(&self.workspace)?
            .workspace
            .clone();
        let project = self.project_in(&self.workspace).await?;
        Ok(blocking(move || {
            let mut findings = Findings {
                problems: project.roles.problems.clone(),
                notes: project.notes.clone(),
            };
            let commands = project.commands(&mut findings);
            let below = project
                .instructions
                .in_all_subfolders(&workspace, &mut findings);
            let (later, always): (Vec<_>, Vec<_>) = project
                .instructions
                .at_start
                .iter()
                .partition(|file| file.is_conditional());
            let commands = commands.all().filter(|command| !command.is_skill());
            let roles = project.roles.leads().chain(project.roles.workers());
            ProjectFiles {
                instructions: always.iter().map(|file| file.file.label.clone()).collect(),
                later_instructions: later
                    .into_iter()
                    .chain(&below)
                    .map(|file| file.file.label.clone())
                    .collect(),
                skills: project
                    .skills
                    .all()
                    .map(|skill| FoundFile::new(&skill.name, skill.label()))
                    .collect(),
                commands: commands
                    .map(|command| FoundFile::new(&command.name, &command.source))
                    .collect(),
                roles: roles
                    .map(|role| FoundFile::new(&role.name, &role.source))
                    .collect(),
                problems: findings.problems,
                notes: findings.notes,
            }
        })
        .await)
    }

    /// The slash commands that the files of this workspace define.
    pub(crate) async fn commands_in(&self, folder: &Path) -> Result<commands::Commands> {
        let project = self.project_in(folder).await?;
        Ok(blocking(move || project.commands(&mut Findings::default())).await)
    }

    /// What the lead reads in place of a message, if that is one of the workspace's commands.
    pub(crate) async fn expand_command(
        &self,
        folder: &Path,
        message: &str,
        max_bytes: usize,
    ) -> Result<Option<Expansion>> {
        let Some((name, arguments)) = commands::split(message) else {
            return Ok(None);
        };
        let command: Option<CustomCommand> = self.commands_in(folder).await?.find(name).cloned();
        let arguments = arguments.to_owned();
        let expand = move |command: CustomCommand| {
            let unusable = |cause| {
                Error::Invalid(text!(
                    "project-command-unusable",
                    name = command.name,
                    cause
                ))
            };
            command.expand(&arguments, max_bytes).map_err(unusable)
        };
        blocking(move || command.map(expand).transpose()).await
    }

    async fn project_in(&self, folder: &Path) -> Result<Project> {
        let opened = self.runtime.workspaces().open(folder)?;
        Ok(Project::load(&self.runtime.engine.resources.sources, &opened.workspace).await)
    }
}
