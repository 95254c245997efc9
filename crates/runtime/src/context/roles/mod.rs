//! Roles: what an agent is told, and what it may use.

mod file;
mod role;
mod tool_names;

use std::{collections::BTreeMap, sync::LazyLock};

use depute_core::text;
use depute_text::{Text, text};
use serde::Serialize;

pub use self::role::Role;
use super::{
    location::Location,
    problem::{FileProblem, Findings},
    skills::Skills,
};

/// The role of a sub-agent for which none is named.
pub(crate) const DEFAULT_WORKER: &str = "worker";

static BUILT_IN: LazyLock<[Role; 5]> = LazyLock::new(|| {
    [
        include_str!("../../../prompts/roles/lead.md"),
        include_str!("../../../prompts/roles/lead-alone.md"),
        include_str!("../../../prompts/roles/worker.md"),
        include_str!("../../../prompts/roles/explorer.md"),
        include_str!("../../../prompts/roles/reviewer.md"),
    ]
    .map(|text| {
        file::parse(
            String::new(),
            "built in",
            Ok(text),
            &|_| true,
            &mut Findings::default(),
        )
    })
});

/// What roles come from, besides files.
pub(crate) struct RoleSources {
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
    /// What is wrong in their files, or in those of instructions, skills and commands.
    pub problems: Vec<FileProblem>,
}

impl Roles {
    /// Later sources replace earlier ones by name: built in, each of the `folders`, code.
    pub(crate) fn load(
        sources: &RoleSources,
        folders: Vec<Location>,
        skills: &Skills,
        findings: &mut Findings,
    ) -> Vec<Role> {
        let [lead, lead_alone, workers @ ..] = &*BUILT_IN;
        let mut roles: BTreeMap<String, Role> = workers
            .iter()
            .map(|role| (role.name.clone(), role.clone()))
            .collect();
        for folder in folders {
            roles.extend(in_folder(&folder, sources, findings));
        }
        roles.extend(
            sources
                .in_code
                .iter()
                .map(|role| (role.name.clone(), role.clone())),
        );
        let mut roles: Vec<Role> = roles.into_values().collect();
        roles
            .iter_mut()
            .for_each(|role| add_skills(role, skills, findings));
        if !roles.iter().any(|role| role.lead) {
            let lead = if sources.can_delegate {
                lead
            } else {
                lead_alone
            };
            roles.insert(0, lead.clone());
        }
        roles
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
        let named = |name: &str| of_kind().find(|role| role.name.eq_ignore_ascii_case(name));
        match exact
            .or_else(|| named(name))
            .or_else(|| named(tool_names::own_role_for(name)?))
        {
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

fn in_folder(
    folder: &Location,
    sources: &RoleSources,
    findings: &mut Findings,
) -> BTreeMap<String, Role> {
    let is_tool = |tool: &str| sources.tools.iter().any(|name| name == tool);
    let mut roles: BTreeMap<String, Role> = BTreeMap::new();
    for file in folder.markdown_files(&mut findings.problems) {
        let mut role = file::parse(
            file.stem(),
            &file.label,
            file.read().as_deref(),
            &is_tool,
            findings,
        );
        if let Some(first) = roles.get(&role.name) {
            let problem = file.problem(
                1,
                text!("role-name-taken", name = role.name, file = first.source),
            );
            role.broken = Some(problem.text());
            role.lead |= first.lead;
            findings.problems.push(problem);
        }
        roles.insert(role.name.clone(), role);
    }
    roles
}

fn add_skills(role: &mut Role, skills: &Skills, findings: &mut Findings) {
    for name in &role.skills {
        let skill = skills
            .find(name)
            .ok_or_else(|| text!("role-unknown-skill", name));
        match skill.and_then(|skill| skill.instructions()) {
            Ok(text) => role.prompt += &format!("\n\nFollow the skill {name}:\n{text}"),
            Err(message) => findings.problems.push(FileProblem {
                file: role.source.clone(),
                line: 1,
                message,
            }),
        }
    }
}
