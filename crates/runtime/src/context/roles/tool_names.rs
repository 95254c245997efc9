//! The names that role files give to tools, Claude Code's among them.

pub const SUBAGENT: &str = "subagent";

/// Claude Code's names, in lower case, for tools that depute has.
const ALIASES: &[(&str, &str)] = &[
    ("bash", "shell"),
    ("ls", "glob"),
    ("multiedit", "edit"),
    ("notebookread", "read"),
    ("task", "subagent"),
    ("agent", "subagent"),
    ("webfetch", "web_fetch"),
    ("web_fetch", "web_fetch"),
    ("websearch", "web_search"),
    ("web_search", "web_search"),
];

/// Those for tools that it has not, which a role can do without.
const WITHOUT_MATCH: &[&str] = &[
    "artifact",
    "askuserquestion",
    "bashoutput",
    "croncreate",
    "crondelete",
    "cronlist",
    "enterplanmode",
    "enterworktree",
    "exitplanmode",
    "exitworktree",
    "killbash",
    "killshell",
    "listagents",
    "listmcpresourcestool",
    "lsp",
    "monitor",
    "notebookedit",
    "powershell",
    "pushnotification",
    "readmcpresourcedirtool",
    "readmcpresourcetool",
    "remotetrigger",
    "repl",
    "reportfindings",
    "schedulewakeup",
    "sendmessage",
    "senduserfile",
    "skill",
    "slashcommand",
    "taskcreate",
    "taskget",
    "tasklist",
    "taskoutput",
    "taskstop",
    "taskupdate",
    "teamcreate",
    "teamdelete",
    "todoread",
    "todowrite",
    "toolsearch",
    "waitformcpservers",
    "workflow",
];

pub enum Meaning {
    /// A tool, or all of an MCP server's.
    Tool(String),
    /// Part of a tool, such as `Bash(git:*)`, which cannot be enforced.
    PartOf(String),
    /// Sub-agents in these roles, as in `Agent(reviewer, explorer)`.
    SubAgents(Vec<String>),
    Nothing,
    Unknown,
}

pub fn interpret(entry: &str, is_tool: &dyn Fn(&str) -> bool) -> Meaning {
    if let Some((whole, part)) = entry.split_once('(') {
        return match interpret(whole.trim(), is_tool) {
            Meaning::Tool(tool) if tool == SUBAGENT => {
                let roles = part
                    .split([',', ')'])
                    .map(str::trim)
                    .filter(|role| !role.is_empty());
                Meaning::SubAgents(roles.map(str::to_owned).collect())
            }
            Meaning::Tool(tool) => Meaning::PartOf(tool),
            other => other,
        };
    }
    let lower = entry.to_lowercase();
    if is_tool(entry) || entry.starts_with("mcp__") {
        Meaning::Tool(entry.to_owned())
    } else if let Some((_, tool)) = ALIASES.iter().find(|(alias, _)| *alias == lower) {
        Meaning::Tool((*tool).to_owned())
    } else if is_tool(&lower) {
        Meaning::Tool(lower)
    } else if WITHOUT_MATCH.contains(&lower.as_str()) {
        Meaning::Nothing
    } else {
        Meaning::Unknown
    }
}

/// Whether a role's `entry` stands for `tool`. `mcp__server` and `mcp__server__*` stand for all of that server's.
pub fn covers(entry: &str, tool: &str) -> bool {
    let server = entry.trim_end_matches("__*");
    entry == tool
        || (entry.starts_with("mcp__")
            && tool
                .strip_prefix(server)
                .is_some_and(|rest| rest.starts_with("__")))
}

/// The built-in role that does the work of one of Claude Code's.
pub fn own_role_for(name: &str) -> Option<&'static str> {
    match name.to_lowercase().as_str() {
        "general-purpose" => Some("worker"),
        "explore" | "plan" => Some("explorer"),
        _ => None,
    }
}
