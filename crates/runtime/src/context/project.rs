//! What a workspace tells its agents: `AGENTS.md` and the roles.

use std::{fmt::Write, sync::Arc};

use depute_core::text;
use depute_workspace::Workspace;

use crate::{
    Role, RoleProblem, Roles,
    context::roles::RoleSources,
    support::{content::fingerprint, files, threads::blocking},
};

const INSTRUCTIONS: &str = "AGENTS.md";
const MAX_INSTRUCTION_BYTES: usize = 32 << 10;

#[derive(Default)]
pub(crate) struct Project {
    pub roles: Roles,
    /// Changes whenever what agents are told of the project does.
    pub fingerprint: String,
    instructions: Option<String>,
}

impl Project {
    pub async fn load(sources: &Arc<RoleSources>, workspace: &Workspace) -> Self {
        let sources = sources.clone();
        let workspace = workspace.clone();
        blocking(move || {
            let mut roles = Roles::load(&sources, &workspace);
            let exists = workspace
                .root()
                .join(INSTRUCTIONS)
                .symlink_metadata()
                .is_ok();
            let instructions = (sources.reads_files && exists)
                .then(|| files::read(&workspace, INSTRUCTIONS))
                .transpose()
                .unwrap_or_else(|message| {
                    roles.problems.push(RoleProblem {
                        file: INSTRUCTIONS.into(),
                        line: 1,
                        message,
                    });
                    None
                });
            let mut project = Self {
                roles,
                instructions,
                fingerprint: String::new(),
            };
            project.fingerprint = fingerprint(project.describe(true, Some("")));
            project
        })
        .await
    }

    /// The part of a system message that is about the project. A lead is told of the leads other than itself.
    pub fn describe(&self, with_roles: bool, lead: Option<&str>) -> String {
        let mut text = String::new();
        let mut list = |heading: &str, roles: Vec<&Role>| {
            if !roles.is_empty() {
                let _ = writeln!(text, "\n{heading}:\n{}", Roles::menu(&roles));
            }
        };
        list(
            "Roles for sub-agents",
            self.roles.workers().filter(|_| with_roles).collect(),
        );
        list(
            "Other leads",
            self.roles
                .leads()
                .filter(|role| lead.is_some_and(|own| role.name != own))
                .collect(),
        );
        if let Some(instructions) = &self.instructions {
            let instructions = text::shorten(
                instructions.trim(),
                MAX_INSTRUCTION_BYTES,
                Some(INSTRUCTIONS),
            );
            let _ = writeln!(text, "\nThe project's {INSTRUCTIONS}:\n{instructions}");
        }
        text
    }
}
