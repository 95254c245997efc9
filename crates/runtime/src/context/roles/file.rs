//! Reading one role file.

use depute_text::{Text, text};

use super::{
    Role,
    tool_names::{self, Meaning},
};
use crate::context::{
    front_matter::{self, Document, Fault},
    problem::{FileProblem, Findings},
};

/// Claude Code's keys that mean nothing here.
const IGNORED_KEYS: &[&str] = &[
    "background",
    "color",
    "effort",
    "experimental",
    "hooks",
    "initialPrompt",
    "isolation",
    "maxTurns",
    "mcpServers",
    "memory",
    "omitClaudeMd",
];

/// The role that a file defines. Any problem that could leave it more tools than meant breaks it.
pub fn parse(
    name: String,
    source: &str,
    text: Result<&str, &Text>,
    is_tool: &dyn Fn(&str) -> bool,
    findings: &mut Findings,
) -> Role {
    let role = Role {
        name,
        source: source.to_owned(),
        ..Role::default()
    };
    let mut reader = Reader {
        role,
        findings,
        is_tool,
    };
    let read = text
        .map_err(|cause| (1, cause.clone()))
        .and_then(|text| reader.read(text));
    if let Err((line, message)) = read {
        reader.guess_identity(text.unwrap_or_default());
        reader.refuse(line, message);
    }
    reader.role
}

struct Reader<'a> {
    role: Role,
    findings: &'a mut Findings,
    is_tool: &'a dyn Fn(&str) -> bool,
}

impl Reader<'_> {
    fn read(&mut self, text: &str) -> Result<(), Fault> {
        let document = front_matter::parse(text)?;
        if !document.has_front_matter {
            return Err((1, text!("role-no-front-matter")));
        }
        for key in document.fields.keys() {
            if let Err(message) = self.set(&document, key) {
                self.refuse(document.line_of(key), message);
            }
        }
        self.role.prompt = document.body;
        Ok(())
    }

    fn set(&mut self, document: &Document, key: &str) -> Result<(), Text> {
        let list = || -> Result<Vec<String>, Text> {
            let lines = document.texts(key)?;
            let is_separator = |c: char| c.is_whitespace() || ",，、;".contains(c);
            let entries = lines
                .iter()
                .flat_map(|line| front_matter::split_list(line, is_separator));
            Ok(entries.map(str::to_owned).collect())
        };
        match key {
            "name" => {
                let name = document.text(key)?;
                if name.is_empty() || name.contains(char::is_control) || name.chars().count() > 64 {
                    return Err(text!("role-bad-name"));
                }
                self.role.name = name;
            }
            "description" => self.role.description = document.text(key)?,
            "model" => {
                let model = document.text(key)?;
                self.role.model =
                    Some(model).filter(|model| !model.is_empty() && model != "inherit");
            }
            "lead" => {
                // A mistake here must not bring back the built-in lead, with all its tools.
                self.role.lead = true;
                self.role.lead = document.flag(key)? == Some(true);
            }
            "cache" => self.role.cache = document.flag(key)? == Some(true),
            "skills" => self.role.skills = list()?,
            "tools" => self.allow(&list()?, document.line_of(key)),
            "disallowedTools" => self.disallow(&list()?)?,
            "permissionMode" if document.text(key)? == "plan" => {
                self.disallow(&["write", "edit", "shell"].map(String::from))?
            }
            "permissionMode" => {}
            _ if IGNORED_KEYS.contains(&key) => {}
            _ if front_matter::restricts_tools(key) => return Err(text!("role-misspelt-key", key)),
            _ => {
                let note = self.problem(document.line_of(key), text!("role-unknown-key", key));
                self.findings.notes.push(note);
            }
        }
        Ok(())
    }

    fn allow(&mut self, entries: &[String], line: usize) {
        if entries == ["*"] {
            return;
        }
        let mut tools = Vec::new();
        let mut may_start_any = false;
        for entry in entries {
            let fault = match tool_names::interpret(entry, self.is_tool) {
                Meaning::Tool(tool) => {
                    may_start_any |= tool == tool_names::SUBAGENT;
                    tools.extend((!tools.contains(&tool)).then_some(tool));
                    continue;
                }
                Meaning::SubAgents(roles) => {
                    self.role
                        .sub_agent_roles
                        .get_or_insert_default()
                        .extend(roles);
                    continue;
                }
                Meaning::Nothing => continue,
                Meaning::PartOf(_) => text!("role-part-of-tool", entry),
                Meaning::Unknown => text!("role-unknown-tool", entry),
            };
            let problem = self.problem(line, text!("role-tool-left-out", fault));
            self.findings.problems.push(problem);
        }
        if may_start_any {
            self.role.sub_agent_roles = None;
        } else if self.role.sub_agent_roles.is_some() {
            tools.push(tool_names::SUBAGENT.to_owned());
        }
        self.role.tools = Some(tools);
    }

    fn disallow(&mut self, entries: &[String]) -> Result<(), Text> {
        for entry in entries {
            match tool_names::interpret(entry, self.is_tool) {
                Meaning::Tool(tool) | Meaning::PartOf(tool) => {
                    self.role.disallowed_tools.push(tool)
                }
                Meaning::SubAgents(roles) => self.role.disallowed_sub_agent_roles.extend(roles),
                Meaning::Nothing => {}
                Meaning::Unknown => return Err(text!("role-unknown-tool", entry)),
            }
        }
        Ok(())
    }

    /// Finds which role an unreadable file was meant to be, so that no other takes its place.
    fn guess_identity(&mut self, text: &str) {
        let value_of = |key: &str| {
            let line = text.lines().find_map(|line| {
                line.trim()
                    .strip_prefix(key)?
                    .trim_start()
                    .strip_prefix([':', '：'])
            });
            line.map(|value| value.trim().trim_matches(['"', '\'']))
        };
        self.role.lead = value_of("lead").is_some_and(|value| value != "false");
        if let Some(name) =
            value_of("name").filter(|name| !name.is_empty() && !name.contains(char::is_control))
        {
            self.role.name = name.to_owned();
        }
    }

    fn problem(&self, line: usize, message: Text) -> FileProblem {
        let file = self.role.source.clone();
        FileProblem {
            file,
            line,
            message,
        }
    }

    fn refuse(&mut self, line: usize, message: Text) {
        let problem = self.problem(line, message);
        self.role.broken.get_or_insert_with(|| problem.text());
        self.findings.problems.push(problem);
    }
}
