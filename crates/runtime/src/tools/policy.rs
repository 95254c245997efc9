//! Which tools a role may have. This is the one place that decides it, for offers and for calls.

use super::{Audience, Tool};
use crate::Role;

/// Whether an agent in this role may call the tool.
pub(crate) fn is_allowed(tool: &dyn Tool, role: &Role, is_lead: bool) -> bool {
    let name = &tool.spec().name;
    let allows = |name: &str| (role.tools.is_none() || role.names(name)) && !role.forbids(name);
    let delegates = || (allows("subagent") || allows("delegate")) && !role.forbids("subagent");
    match tool.properties().audience {
        Audience::Everyone => allows(name),
        Audience::RolesThatNameIt => allows(name) && (is_lead || role.names(name)),
        Audience::Leads => is_lead && allows(name),
        Audience::SubAgents => !is_lead && allows(name),
        Audience::DelegatingLeads => {
            is_lead && (allows(name) || delegates() && !role.forbids(name))
        }
        Audience::SeveralLeads => is_lead && !role.forbids(name),
        Audience::Nobody => false,
    }
}

/// Whether a lead, of `leads` in all, is told of the tool.
pub(crate) fn is_offered(tool: &dyn Tool, role: &Role, leads: usize) -> bool {
    is_allowed(tool, role, true)
        && (leads > 1 || tool.properties().audience != Audience::SeveralLeads)
}
