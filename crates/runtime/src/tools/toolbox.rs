//! Which tools each agent is offered.

use std::sync::Arc;

use depute_core::{calls::Phase, message::ToolSpec};

use super::{BuiltIn, Shelves, Stock, Tool};
use crate::{Error, Result, Role, tenant::Tenant};

pub(crate) struct Toolbox {
    custom: Vec<Arc<dyn Tool>>,
    pub shelves: Arc<Shelves>,
    sends_files: bool,
    has_approver: bool,
}

impl Toolbox {
    pub fn new(
        custom: Vec<Arc<dyn Tool>>,
        shelves: Arc<Shelves>,
        sends_files: bool,
        has_approver: bool,
    ) -> Result<Self> {
        for (index, tool) in custom.iter().enumerate() {
            let name = &tool.spec().name;
            let plain = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-');
            if !plain || !name.starts_with(|c: char| c.is_ascii_alphabetic()) || name.len() > 64 {
                let rule = "up to 64 letters, digits, _ and -, starting with a letter";
                return Err(Error::Config(format!("A tool's name is {rule}, and {name:?} is not.")));
            }
            if BuiltIn::named(name).is_some() || custom[..index].iter().any(|earlier| earlier.spec().name == *name) {
                return Err(Error::Config(format!("There is already a tool {name}; rename one of them.")));
            }
        }
        Ok(Self { custom, shelves, sends_files, has_approver })
    }

    /// Whether the program that embeds the runtime has added this tool.
    pub fn is_custom(&self, name: &str) -> bool {
        self.custom.iter().any(|tool| tool.spec().name == name)
    }

    pub fn of(&self, tenant: &Tenant) -> Tools<'_> {
        Tools { toolbox: self, stocks: self.shelves.of(tenant) }
    }
}

/// The tools that one user has now.
pub(crate) struct Tools<'a> {
    toolbox: &'a Toolbox,
    stocks: Vec<Arc<Stock>>,
}

impl Tools<'_> {
    pub fn custom(&self, name: &str) -> Option<Arc<dyn Tool>> {
        self.all_custom().find(|tool| tool.spec().name == name).cloned()
    }

    fn all_custom(&self) -> impl Iterator<Item = &Arc<dyn Tool>> {
        self.toolbox.custom.iter().chain(self.stocks.iter().flat_map(|stock| &stock.tools))
    }

    /// What the servers of the `offered` tools say about using them.
    pub fn instructions(&self, offered: &[ToolSpec]) -> String {
        self.stocks.iter().filter(|stock| is_among(stock, offered)).map(|stock| stock.instructions.as_str()).collect()
    }

    /// Whether a server has tools for this lead, and none of its tools is among the `offered`.
    pub fn has_new_server(&self, role: &Role, offered: &[ToolSpec]) -> bool {
        let is_allowed = |tool: &Arc<dyn Tool>| allows(role, &tool.spec().name);
        self.stocks.iter().any(|stock| !is_among(stock, offered) && stock.tools.iter().any(is_allowed))
    }

    pub fn is_read_only(&self, name: &str) -> bool {
        BuiltIn::named(name).map_or_else(
            || self.custom(name).is_some_and(|tool| tool.is_read_only()),
            |tool| tool.phase() == Phase::Read,
        )
    }

    pub fn for_lead(&self, role: &Role, among_several: bool) -> Vec<ToolSpec> {
        let offered = |tool: &BuiltIn| match tool {
            BuiltIn::Route => false,
            BuiltIn::Handoff if !among_several => false,
            BuiltIn::SendFile if !self.toolbox.sends_files => false,
            _ => lead_may_have(role, &tool.spec().name),
        };
        let spec = |tool: BuiltIn| {
            let mut spec = tool.spec().clone();
            if tool == BuiltIn::Shell && self.toolbox.has_approver {
                spec.description += " unsandboxed asks the user's leave, to install or commit.";
                Arc::make_mut(&mut spec.parameters)["properties"]["unsandboxed"] =
                    serde_json::json!({ "type": "boolean" });
            }
            spec
        };
        let custom = self.all_custom().map(|tool| tool.spec()).filter(|spec| allows(role, &spec.name));
        BuiltIn::all().filter(offered).map(spec).chain(custom.cloned()).collect()
    }

    /// Never more than its parent's. A custom tool that writes acts outside any stage, so the role must name it.
    pub fn for_sub_agent(&self, role: &Role, parents: &[String]) -> Vec<ToolSpec> {
        let built_in = BuiltIn::all().filter(|tool| !tool.is_for_leads()).map(|tool| -> &ToolSpec { tool.spec() });
        let custom = self.all_custom().filter(|tool| tool.is_read_only() || role.names(&tool.spec().name));
        let all = built_in.chain(custom.map(|tool| tool.spec()));
        all.filter(|spec| allows(role, &spec.name) && parents.contains(&spec.name)).cloned().collect()
    }
}

/// A lead that may hand out work in any way may also do so in the background, and answer for it.
pub(crate) fn lead_may_have(role: &Role, tool: &str) -> bool {
    let delegates = || ["subagent", "delegate"].iter().any(|tool| allows(role, tool)) && !role.forbids("subagent");
    match BuiltIn::named(tool) {
        Some(BuiltIn::Handoff) => !role.forbids(tool),
        Some(BuiltIn::Goal | BuiltIn::Delegate | BuiltIn::Review | BuiltIn::Steer) if delegates() => {
            !role.forbids(tool)
        }
        _ => allows(role, tool),
    }
}

fn is_among(stock: &Stock, offered: &[ToolSpec]) -> bool {
    stock.tools.iter().any(|tool| offered.iter().any(|spec| spec.name == tool.spec().name))
}

fn allows(role: &Role, tool: &str) -> bool {
    (role.tools.is_none() || role.names(tool)) && !role.forbids(tool)
}
