//! The system message and tools that start an agent's requests.

use depute_core::{agent::Setup, calls::Phase, event::Event, message::Prefix, settings::Reviewer};
use depute_text::Text;

use super::worker::Worker;
use crate::{
    context::project::{Project, Reader},
    engine::tree::{PrefixKey, SharedPrefix},
    services::profile::Choice,
    support::{clock, content::fingerprint},
    tools::Tools,
};

const SUB_AGENT: &str = include_str!("../../../prompts/sub-agent.md");
const REVIEWED_BY_LEAD: &str = "Reviews: yours. What you accept is merged at once.\n";
const REVIEWED_BY_USER: &str = "Reviews: only the user merges background work. Send back what falls short, and tell \
                                them what is ready. If you have more to do after a merge, accept: that merges \
                                nothing, and you are woken when they do.\n";

impl Worker<'_> {
    /// The agent's journaled prefix. It gets a new one only at its start, after a compaction, or with a new role or model.
    /// A lead whose role has lost a tool is a new lead, or it and its sub-agents would keep that tool. So is one that
    /// began without an MCP server that has started since.
    pub(super) fn settle_prefix(&self, choice: &Choice) -> Result<Setup, Text> {
        let model = choice.model.info().id.as_str();
        let stands = |setup: &Setup| {
            !setup.outdated && *setup.model == *model && !self.has_other_tools(setup)
        };
        let setup = self.tree.read(|state| state.agent(self.id).setup.clone());
        setup
            .filter(stands)
            .map_or_else(|| self.choose_prefix(choice), Ok)
    }

    /// The prefix that the agent would get now.
    pub(super) fn fresh_prefix(&self) -> Result<SharedPrefix, Text> {
        let key: PrefixKey = self.tree.read(|state| {
            let agent = state.agent(self.id);
            (
                agent.role.clone(),
                agent
                    .ceiling
                    .as_ref()
                    .map(|ceiling| ceiling.tools.iter().map(|tool| tool.name.clone()).collect()),
            )
        });
        let known = self
            .tree
            .prefixes
            .lock()
            .get(&key)
            .filter(|_| !self.id.is_lead())
            .cloned();
        let prefix = known.map_or_else(|| self.compose(&self.tree.project(), &key), Ok)?;
        self.tree.prefixes.lock().insert(key, prefix.clone());
        Ok(prefix)
    }

    pub(super) fn choose_prefix(&self, choice: &Choice) -> Result<Setup, Text> {
        let model = choice.model.info().id.as_str();
        let project = self.tree.project();
        let (id, prefix) = self.fresh_prefix()?;
        self.tree.decide(|state| {
            let defined = (!state.has_prefix(&id)).then(|| Event::PrefixDefined {
                id: id.clone(),
                prefix,
            });
            let known = self.id.is_lead().then(|| Event::ContextKnown {
                fingerprint: project.fingerprint.clone(),
            });
            let events = [
                defined,
                Some(Event::PrefixChosen {
                    id,
                    model: model.into(),
                }),
                known,
            ];
            (
                events
                    .into_iter()
                    .flatten()
                    .map(|event| (self.id.clone(), event))
                    .collect(),
                (),
            )
        });
        Ok(self
            .tree
            .read(|state| state.agent(self.id).setup.clone())
            .expect("it has just been chosen"))
    }

    fn has_other_tools(&self, setup: &Setup) -> bool {
        self.id.is_lead() && {
            let project = self.tree.project();
            let name = self.tree.read(|state| state.lead().role.clone());
            project
                .roles
                .find(&name, true)
                .is_ok_and(|role| self.tools().differ_for_lead(role, &setup.prefix.tools))
        }
    }

    pub(super) fn tools(&self) -> Tools<'_> {
        self.tree.toolkit.toolbox.of(&self.tree.tenant.account())
    }

    fn compose(
        &self,
        project: &Project,
        (role, parents_tools): &PrefixKey,
    ) -> Result<SharedPrefix, Text> {
        let is_lead = self.id.is_lead();
        let role = project.roles.find(role, is_lead)?;
        let toolbox = self.tools();
        let tools = match is_lead {
            true => toolbox.for_lead(role, project.roles.leads().count()),
            false => toolbox.for_sub_agent(role, parents_tools.as_deref().unwrap_or_default()),
        };
        let phase_of = |name: &str| {
            toolbox
                .find(name, is_lead)
                .map(|tool| tool.properties().phase)
        };
        let delegates = tools
            .iter()
            .any(|tool| phase_of(&tool.name) == Some(Phase::SubAgent));
        let has = |name: &str| tools.iter().any(|tool| tool.name == name);
        let reader = Reader {
            role,
            can_delegate: delegates,
            can_read: has("read"),
        };
        let reviews = match self.tree.tenant.profile().settings.review {
            _ if !has("review") => "",
            Reviewer::User => REVIEWED_BY_USER,
            _ => REVIEWED_BY_LEAD,
        };
        let system = format!(
            "{}\n\n{}Workspace: {}\nToday: {}\n{}{reviews}{}{}{}",
            role.prompt,
            if is_lead { "" } else { SUB_AGENT },
            self.tree.row.folder,
            clock::today(),
            self.tree.sources.environment.describe(has("shell")),
            if is_lead { project.git_status() } else { "" },
            project.describe(&reader),
            toolbox.instructions(&tools),
        );
        let prefix = Prefix { system, tools };
        let id = fingerprint(serde_json::to_vec(&prefix).expect("a prefix is plain data"));
        Ok((id.into(), prefix.into()))
    }
}
