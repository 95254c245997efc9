//! Reading one role file: Markdown with YAML front matter.

use std::path::Path;

use depute_text::{Text, text};
use serde_json::{Map, Value};

use super::{
    Role, RoleProblem,
    tool_names::{self, Meaning},
};

/// Claude Code's keys that mean nothing here.
const IGNORED_KEYS: &[&str] = &[
    "background",
    "color",
    "effort",
    "hooks",
    "initialPrompt",
    "isolation",
    "maxTurns",
    "mcpServers",
    "memory",
    "skills",
];

/// The role that a file defines, and its problems. Any problem that could leave it more tools than meant breaks it.
pub fn parse(
    source: &str,
    text: Result<&str, &Text>,
    is_tool: &dyn Fn(&str) -> bool,
) -> (Role, Vec<RoleProblem>) {
    let name = Path::new(source)
        .file_stem()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned();
    let role = Role {
        name,
        source: source.to_owned(),
        ..Role::default()
    };
    let mut reader = Reader {
        role,
        problems: Vec::new(),
        text: text.unwrap_or_default(),
        is_tool,
    };
    if let Err((line, message)) = text
        .map_err(|cause| (1, cause.clone()))
        .and_then(|text| reader.read(text))
    {
        reader.guess_identity();
        reader.refuse(line, message);
    }
    (reader.role, reader.problems)
}

struct Reader<'a> {
    role: Role,
    problems: Vec<RoleProblem>,
    text: &'a str,
    is_tool: &'a dyn Fn(&str) -> bool,
}

impl Reader<'_> {
    fn read(&mut self, text: &str) -> Result<(), (usize, Text)> {
        let is_fence = |line: &&str| line.trim_end() == "---";
        let lines: Vec<&str> = text.lines().collect();
        let first = lines
            .iter()
            .position(|line| !line.trim().is_empty())
            .filter(|first| is_fence(&lines[*first]));
        let first = first.ok_or((1, text!("role-no-front-matter")))?;
        let length = lines[first + 1..].iter().position(is_fence);
        let end = first + 1 + length.ok_or((first + 1, text!("role-front-matter-not-closed")))?;
        self.role.prompt = lines[end + 1..].join("\n").trim().to_owned();

        let yaml = quote_prose(&lines[first + 1..end]);
        let fields: Option<Map<String, Value>> =
            serde_saphyr::from_str(&yaml.join("\n")).map_err(|error| {
                let line = first + 1 + error.location().map_or(1, |place| place.line() as usize);
                let cause = error.without_snippet().to_string();
                (
                    line,
                    text!(
                        "role-bad-yaml",
                        cause = cause.split(" at line").next().unwrap_or_default()
                    ),
                )
            })?;
        for (key, value) in fields.unwrap_or_default() {
            if let Err(message) = self.set(&key, value) {
                self.refuse(self.line_of(&key), message);
            }
        }
        Ok(())
    }

    fn set(&mut self, key: &str, value: Value) -> Result<(), Text> {
        match key {
            "name" => {
                let name = text(key, value)?;
                if name.is_empty() || name.contains(char::is_control) || name.chars().count() > 64 {
                    return Err(text!("role-bad-name"));
                }
                self.role.name = name;
            }
            "description" => self.role.description = text(key, value)?,
            "model" => {
                self.role.model =
                    Some(text(key, value)?).filter(|model| !model.is_empty() && model != "inherit")
            }
            "lead" => {
                // A mistake here must not bring back the built-in lead, with all its tools.
                self.role.lead = true;
                self.role.lead = flag(key, &value)?;
            }
            "cache" => self.role.cache = flag(key, &value)?,
            "tools" => self.allow(&list(key, value)?),
            "disallowedTools" => self.disallow(&list(key, value)?)?,
            "permissionMode" if value == "plan" => {
                self.disallow(&["write", "edit", "shell"].map(String::from))?
            }
            "permissionMode" => {}
            _ if IGNORED_KEYS.contains(&key) => {}
            _ => {
                return Err(text!("role-unknown-key", key));
            }
        }
        Ok(())
    }

    fn allow(&mut self, entries: &[String]) {
        if entries == ["*"] {
            return;
        }
        let mut tools = Vec::new();
        for entry in entries {
            let fault = match tool_names::interpret(entry, self.is_tool) {
                Meaning::Tool(tool) if tools.contains(&tool) => continue,
                Meaning::Tool(tool) => {
                    tools.push(tool);
                    continue;
                }
                Meaning::Nothing => continue,
                Meaning::PartOf(_) => text!("role-part-of-tool", entry),
                Meaning::Unknown => text!("role-unknown-tool", entry),
            };
            self.report(self.line_of("tools"), text!("role-tool-left-out", fault));
        }
        self.role.tools = Some(tools);
    }

    fn disallow(&mut self, entries: &[String]) -> Result<(), Text> {
        for entry in entries {
            match tool_names::interpret(entry, self.is_tool) {
                Meaning::Tool(tool) | Meaning::PartOf(tool) => {
                    self.role.disallowed_tools.push(tool)
                }
                Meaning::Nothing => {}
                Meaning::Unknown => return Err(text!("role-unknown-tool", entry)),
            }
        }
        Ok(())
    }

    /// Finds which role an unreadable file was meant to be, so that no other takes its place.
    fn guess_identity(&mut self) {
        let value_of = |key: &str| {
            let line = self.text.lines().find_map(|line| {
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

    fn line_of(&self, key: &str) -> usize {
        self.text
            .lines()
            .position(|line| line.trim_start_matches(['"', '\'', ' ']).starts_with(key))
            .unwrap_or(0)
            + 1
    }

    fn report(&mut self, line: usize, message: Text) {
        self.problems.push(RoleProblem {
            file: self.role.source.clone(),
            line,
            message,
        });
    }

    fn refuse(&mut self, line: usize, message: Text) {
        self.report(line, message);
        self.role.broken = self
            .role
            .broken
            .take()
            .or(self.problems.last().map(RoleProblem::text));
    }
}

/// People write a description as prose, with colons and hashes that YAML would misread, and `*` for all tools.
/// Each line stays one line, so that errors name the right one.
fn quote_prose(lines: &[&str]) -> Vec<String> {
    let mut quoted: Vec<String> = lines.iter().map(|line| (*line).to_owned()).collect();
    for (index, line) in lines.iter().enumerate() {
        let Some((key @ ("description" | "tools"), value)) = line.split_once(':') else {
            continue;
        };
        let more = continuation(value, &lines[index + 1..]);
        let parts = std::iter::once(value).chain(lines[index + 1..=index + more].iter().copied());
        let prose = parts.map(str::trim).collect::<Vec<_>>().join(" ");
        let prose = prose.trim();
        let is_quoted = ['"', '\'']
            .iter()
            .any(|quote| prose.len() > 1 && prose.starts_with(*quote) && prose.ends_with(*quote));
        let is_block = value.trim().len() <= 3 && prose.starts_with(['|', '>']);
        if prose == "*" || (key == "description" && !is_quoted && !is_block) {
            quoted[index] = format!("{key}: {}", Value::from(prose));
            quoted[index + 1..=index + more].fill(String::new());
        }
    }
    quoted
}

/// How many of the `next` lines go on from a value: indented ones, and any inside the `<example>` blocks that Claude
/// Code writes. No other line is taken, as it might be a misspelt key.
fn continuation(value: &str, next: &[&str]) -> usize {
    let opened = |text: &str| {
        text.matches("<example>").count() as isize - text.matches("</example>").count() as isize
    };
    let mut open = opened(value);
    let mut length = 0;
    for (index, line) in next.iter().enumerate() {
        if open <= 0
            && !line.is_empty()
            && !line.starts_with([' ', '\t'])
            && !line.starts_with("<example>")
        {
            break;
        }
        open += opened(line);
        length = if open <= 0 { index + 1 } else { length };
    }
    length
}

fn text(key: &str, value: Value) -> Result<String, Text> {
    match value {
        Value::String(text) => Ok(text.trim().to_owned()),
        Value::Null => Ok(String::new()),
        Value::Number(_) | Value::Bool(_) => Ok(value.to_string()),
        _ => Err(text!("role-expects-text", key)),
    }
}

fn flag(key: &str, value: &Value) -> Result<bool, Text> {
    let word = value
        .as_str()
        .and_then(|word| word.to_lowercase().parse().ok());
    value
        .as_bool()
        .or(word)
        .ok_or_else(|| text!("role-expects-flag", key))
}

fn list(key: &str, value: Value) -> Result<Vec<String>, Text> {
    let items = if let Value::Array(items) = value {
        items
    } else {
        vec![value]
    };
    let texts = items
        .into_iter()
        .map(|item| text(key, item).map_err(|_| text!("role-expects-list", key)));
    let texts: Vec<String> = texts.collect::<Result<_, _>>()?;
    Ok(texts
        .iter()
        .flat_map(|text| tool_names::split(text))
        .map(str::to_owned)
        .collect())
}
