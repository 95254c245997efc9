//! All the tools of a runtime, and those that one user has.

use std::sync::Arc;

use depute_core::message::ToolSpec;
use depute_text::text;

use super::{
    Audience, ServerTools, Tool,
    policy::{is_allowed, is_offered},
    server_tools::Offer,
};
use crate::{Error, Result, Role};

pub(crate) struct Toolbox {
    /// In the order in which they are offered.
    fixed: Vec<Arc<dyn Tool>>,
    pub server_tools: Arc<ServerTools>,
}

impl Toolbox {
    pub fn new(
        built_in: Vec<Arc<dyn Tool>>,
        custom: Vec<Arc<dyn Tool>>,
        server_tools: Arc<ServerTools>,
    ) -> Result<Self> {
        let mut toolbox = Self {
            fixed: built_in,
            server_tools,
        };
        for tool in custom {
            let name = &tool.spec().name;
            let is_plain = name
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-');
            if !is_plain || !name.starts_with(|c: char| c.is_ascii_alphabetic()) || name.len() > 64
            {
                return Err(Error::Config(text!("config-bad-tool-name", name)));
            }
            if toolbox.fixed.iter().any(|tool| tool.spec().name == *name) {
                return Err(Error::Config(text!("config-tool-taken", name)));
            }
            toolbox.fixed.push(tool);
        }
        Ok(toolbox)
    }

    /// The names of the built-in and custom tools.
    pub fn fixed_names(&self) -> Vec<String> {
        self.fixed
            .iter()
            .map(|tool| tool.spec().name.clone())
            .collect()
    }

    /// A built-in or custom tool, which is the same for every user.
    pub fn find_fixed(&self, name: &str, is_lead: bool) -> Option<Arc<dyn Tool>> {
        find(self.fixed.iter(), name, is_lead)
    }

    pub fn of(&self, account: &str) -> Tools<'_> {
        Tools {
            fixed: &self.fixed,
            offers: self.server_tools.of(account),
        }
    }
}

/// The tools that one user has now.
pub(crate) struct Tools<'a> {
    fixed: &'a [Arc<dyn Tool>],
    offers: Vec<Arc<Offer>>,
}

impl Tools<'_> {
    fn all(&self) -> impl Iterator<Item = &Arc<dyn Tool>> {
        self.fixed
            .iter()
            .chain(self.offers.iter().flat_map(|offer| &offer.tools))
    }

    pub fn find(&self, name: &str, is_lead: bool) -> Option<Arc<dyn Tool>> {
        find(self.all(), name, is_lead)
    }

    /// What the servers of the `offered` tools say about using them.
    pub fn instructions(&self, offered: &[ToolSpec]) -> String {
        self.offers
            .iter()
            .filter(|offer| is_among(offer, offered))
            .map(|offer| offer.instructions.as_str())
            .collect()
    }

    /// Whether a lead's role has lost one of the `offered` tools, or may have those of a server that it lacks.
    pub fn differ_for_lead(&self, role: &Role, offered: &[ToolSpec]) -> bool {
        let may_have = |tool: &Arc<dyn Tool>| is_allowed(&**tool, role, true);
        let is_lost = |spec: &ToolSpec| match self.find(&spec.name, true) {
            Some(tool) => !may_have(&tool) && tool.properties().audience != Audience::Nobody,
            None => role.forbids(&spec.name) || role.tools.is_some() && !role.names(&spec.name),
        };
        let is_new =
            |offer: &Arc<Offer>| !is_among(offer, offered) && offer.tools.iter().any(may_have);
        offered.iter().any(is_lost) || self.offers.iter().any(is_new)
    }

    /// For one lead of `leads` in all.
    pub fn for_lead(&self, role: &Role, leads: usize) -> Vec<ToolSpec> {
        self.all()
            .filter(|tool| is_offered(&***tool, role, leads))
            .map(|tool| tool.spec().clone())
            .collect()
    }

    /// A sub-agent never has more than its parent.
    pub fn for_sub_agent(&self, role: &Role, parents: &[String]) -> Vec<ToolSpec> {
        let allowed = self
            .all()
            .filter(|tool| is_allowed(&***tool, role, false))
            .map(|tool| tool.spec());
        allowed
            .filter(|spec| parents.contains(&spec.name))
            .cloned()
            .collect()
    }
}

/// Leads and sub-agents can each have their own tool of one name.
fn find<'a>(
    mut tools: impl Iterator<Item = &'a Arc<dyn Tool>>,
    name: &str,
    is_lead: bool,
) -> Option<Arc<dyn Tool>> {
    let others = if is_lead {
        Audience::SubAgents
    } else {
        Audience::Leads
    };
    tools
        .find(|tool| tool.spec().name == name && tool.properties().audience != others)
        .cloned()
}

fn is_among(offer: &Offer, offered: &[ToolSpec]) -> bool {
    offer
        .tools
        .iter()
        .any(|tool| offered.iter().any(|spec| spec.name == tool.spec().name))
}
