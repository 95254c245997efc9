//! The start of a run: choosing the lead, and taking in what has waited.

use std::sync::Arc;

use depute_core::{
    agent::Sender,
    change::Change,
    compaction,
    event::{Conflict, Event, Origin},
    goal::Goal,
    message::{Message, Prefix, Usage},
    report,
    state::State,
    text,
};
use depute_models::{Encoded, Request};
use depute_text::{Text, text};
use serde::Deserialize;

use super::{
    model_call::{Purpose, call_model},
    worker::{Stepped, Worker},
};
use crate::{
    Role, Roles,
    context::project::{Project, Reader},
    support::threads::blocking,
    tools,
};

const ROUTE: &str = include_str!("../../../prompts/route.md");
const ROUTING_CONTEXT_BYTES: usize = 3_000;
/// For a run whose model cannot be chosen, and which is about to fail saying so.
const SPARE_ALLOWANCE: usize = 64 << 10;
/// The most of a conflict's patch that the journal keeps. The files themselves are kept whole.
const MAX_PATCH_BYTES: usize = 4 << 20;

#[derive(Deserialize, schemars::JsonSchema)]
#[schemars(extend("required" = ["agent", "intent"]))]
struct Routed {
    agent: String,
    intent: Option<String>,
}

impl Worker<'_> {
    /// Reads the project afresh, and chooses the lead: for a message by a routing call, for a result by its goal.
    pub(super) async fn route(&self) -> Stepped {
        let opened = self.tree.opened.as_ref().map_err(Text::clone)?;
        let project = Arc::new(Project::load(&self.tree.sources, &opened.workspace).await);
        *self.tree.project.lock() = project.clone();
        self.tree.prefixes.lock().clear();
        if project.is_in_checkout() && self.tree.read(|state| state.lead().setup.is_none()) {
            let project = project.clone();
            let workspace = opened.workspace.clone();
            self.unless_stopped(blocking(move || project.read_git_status(&workspace)))
                .await?;
        }

        let leads: Vec<&Role> = project.roles.leads().collect();
        let named = |name: &str| {
            leads
                .iter()
                .copied()
                .find(|role| role.name.eq_ignore_ascii_case(name.trim()))
        };
        let (current, owner, message) = self.tree.read(|state| {
            (
                state.lead().role.clone(),
                state.waking_results().next().map(|goal| goal.owner.clone()),
                routing_text(state),
            )
        });
        let Some(current) = named(&current).or(leads.first().copied()) else {
            let broken = project
                .roles
                .roles
                .iter()
                .filter(|role| role.lead)
                .find_map(|role| role.broken.clone());
            return Err(text!("run-no-lead", cause = broken.unwrap_or_else(|| "".into())).into());
        };
        let mut role = current;
        let mut usage = None;
        let mut intent = None;
        match message {
            None => role = owner.and_then(|owner| named(&owner)).unwrap_or(current),
            Some(message) if leads.len() > 1 => {
                let routed;
                (routed, usage) = self.ask_router(&leads, current, message).await?;
                if let Some((chosen, routed)) =
                    routed.and_then(|routed| Some((named(&routed.agent)?, routed)))
                {
                    role = chosen;
                    intent = tools::given(routed.intent);
                }
            }
            Some(_) => {}
        }
        let note = intent.map(|intent| {
            report::note(
                self.id,
                &format!(
                    "This was routed to you, with the intent: {}",
                    text::head(&intent, 1_000)
                ),
                false,
            )
        });
        let chosen = Event::LeadChosen {
            role: role.name.as_str().into(),
            handoff: false,
            usage,
        };
        self.tree
            .record([(self.id.clone(), chosen)].into_iter().chain(note));
        Ok(())
    }

    async fn ask_router(
        &self,
        leads: &[&Role],
        current: &Role,
        message: String,
    ) -> Stepped<(Option<Routed>, Option<Usage>)> {
        let Ok(choice) = self.tree.tenant.choose(None) else {
            return Ok((None, None));
        };
        let system = format!(
            "{ROUTE}\nAgents:\n{}\nCurrent agent: {}",
            Roles::menu(leads),
            current.name
        );
        let prefix = Prefix {
            system,
            tools: vec![tools::spec::<Routed>(
                "route",
                "Choose who takes the message.",
            )],
        };
        let messages = [Message::User(message.into())];
        let mut encoded = Encoded::default();
        let mut request = Request::new(&prefix, &messages, &mut encoded);
        request.force_tool = Some("route");
        request.thinking = choice.profile.settings.thinking_mode;
        let Ok((completion, _)) =
            call_model(self.tree, self.id, &choice, request, Purpose::Routing).await?
        else {
            return Ok((None, None));
        };
        let routed = completion
            .reply
            .calls
            .first()
            .and_then(|call| serde_json::from_str(&call.arguments).ok());
        Ok((routed, Some(completion.usage)))
    }

    pub(super) async fn open(&self) -> Stepped {
        let is_first = self.tree.read(|state| {
            let stage = state.agent(self.id).stage.as_ref();
            let run = state.live_run(self.id);
            stage
                .zip(run)
                .is_some_and(|(stage, run)| stage.run_id == run.run_id)
        });
        if let Some(view) = self
            .view
            .clone()
            .filter(|view| self.may_write() && !view.share_baseline(is_first))
        {
            blocking(move || view.note_baseline(is_first)).await;
        }
        self.rebase().await?;
        let project = self.tree.project();
        let allowance = self.allowance();
        let reviewer = self.tree.tenant.profile().settings.review;
        self.tree.decide(|state| {
            if state.command_lines_due(self.id).is_some() {
                return (Vec::new(), ());
            }
            let discarded = state
                .agent(self.id)
                .lost_work
                .then(|| report::WORK_DISCARDED.to_owned());
            let check = match state.live_run(self.id).and_then(|run| run.origin.as_ref()) {
                Some(Origin::Background {
                    check: Some(command),
                    send_back: false,
                    ..
                }) => Some(report::check_ahead(command)),
                _ => None,
            };
            let replaced = state
                .replaces_cancelled_task(self.id)
                .then(|| report::TASK_REPLACED.to_owned());
            let is_undone = |change: &Change| change.undone && change.agent_id == *self.id;
            let undone = (!self.id.is_lead()
                && !state.agent(self.id).history.is_empty()
                && state.changes.iter().any(is_undone))
            .then(|| report::WORK_UNDONE.to_owned());
            let mut facts: Vec<_> = replaced
                .iter()
                .chain(&undone)
                .chain(&discarded)
                .chain(&check)
                .map(|news| report::note(self.id, news, false))
                .collect();
            if self.id.is_lead() {
                let role = &state.lead().role;
                let is_mine = |goal: &Goal| {
                    goal.owner == *role
                        || !project.roles.leads().any(|lead| *lead.name == *goal.owner)
                };
                facts.extend(report::results(state, is_mine, reviewer, allowance));
                let keeps_prefix = state
                    .lead()
                    .setup
                    .as_ref()
                    .is_some_and(|setup| !setup.outdated);
                if keeps_prefix
                    && state.context.as_ref() != Some(&project.fingerprint)
                    && let Ok(role) = project.roles.find(role, true)
                {
                    let now = project.describe(&Reader {
                        role,
                        can_delegate: true,
                        can_read: true,
                    });
                    let news = format!(
                        "What you were told of the project has changed. This replaces it:\n{now}"
                    );
                    facts.push(report::note(self.id, &news, false));
                    facts.push((
                        self.id.clone(),
                        Event::ContextKnown {
                            fingerprint: project.fingerprint.clone(),
                        },
                    ));
                }
            }
            let delivered = || vec![(self.id.clone(), Event::Delivered { allowance })];
            facts.extend(state.resume_sub_agents(self.id).unwrap_or_else(delivered));
            (facts, ())
        });
        Ok(())
    }

    /// Moves the inbox into the history, followed by `note`.
    pub(super) fn deliver(&self, note: Option<&str>) {
        let allowance = self.allowance();
        let note = note.map(|note| report::note(self.id, note, false));
        let delivered = (self.id.clone(), Event::Delivered { allowance });
        self.tree
            .decide(|state| match state.command_lines_due(self.id) {
                // A message has just come that is not ready to be read.
                Some(_) => (Vec::new(), ()),
                None => (note.into_iter().chain([delivered]).collect(), ()),
            });
    }

    fn allowance(&self) -> usize {
        self.choose_model()
            .map_or(SPARE_ALLOWANCE, |choice| choice.allowance(4))
    }

    fn may_write(&self) -> bool {
        let project = self.tree.project();
        let role = self.tree.read(|state| state.agent(self.id).role.clone());
        let writes = |name: &String| {
            self.tool(name)
                .is_some_and(|tool| !tool.properties().is_read_only())
        };
        project.roles.find(&role, false).is_ok_and(|role| {
            role.tools
                .as_ref()
                .is_none_or(|tools| tools.iter().any(writes))
        })
    }

    /// After a conflict, says what to redo and lets the sub-agent see today's version of those files. The patch is in
    /// the journal before the changes leave the stage.
    async fn rebase(&self) -> Stepped {
        let conflicts = self
            .tree
            .read(|state| state.agent(self.id).conflicts.clone());
        if !conflicts.is_empty() {
            let view = self.view()?.clone();
            let (paths, files) = blocking(move || view.conflicting())
                .await
                .map_err(|error| error.text())?;
            if !paths.is_empty() {
                let patch: String = files.into_iter().map(|file| file.patch).collect();
                let today = |path: &String| {
                    let known = conflicts
                        .iter()
                        .find(|conflict| conflict.path == *path)
                        .cloned();
                    known.unwrap_or_else(|| Conflict {
                        path: path.clone(),
                        reason: text!("change-reason-both-changed"),
                    })
                };
                let conflicts: Vec<Conflict> = paths.iter().map(today).collect();
                let text = report::conflicts_to_redo(
                    &conflicts,
                    &text::shorten(&patch, MAX_PATCH_BYTES, None),
                    self.id,
                );
                self.record(Event::Rebased {
                    paths,
                    text: text.into(),
                });
            }
        }
        let (paths, is_sent_back) = self.tree.read(|state| {
            let origin = state.live_run(self.id).and_then(|run| run.origin.as_ref());
            (
                state.agent(self.id).giving_up.clone(),
                matches!(
                    origin,
                    Some(Origin::Background {
                        send_back: true,
                        ..
                    })
                ),
            )
        });
        // A send-back has said which ignored changes are left out, so those go too.
        if !paths.is_empty() || is_sent_back {
            self.tree.save().await?;
            let view = self.view()?.clone();
            blocking(move || view.give_up(&paths))
                .await
                .map_err(|error| error.text())?;
        }
        Ok(())
    }
}

/// The user's waiting messages, after a little of what came before; or nothing if none waits.
fn routing_text(state: &State) -> Option<String> {
    let lead = state.lead();
    let waiting = lead.inbox.iter().filter(|item| item.from == Sender::User);
    let latest = waiting
        .map(|item| &*item.content.text)
        .collect::<Vec<_>>()
        .join("\n");
    let earlier = compaction::transcript(
        &lead.history[lead.history.len().saturating_sub(4)..],
        ROUTING_CONTEXT_BYTES,
    );
    let earlier = if earlier.is_empty() {
        earlier
    } else {
        format!("Earlier:\n{earlier}\n\nThe latest message:\n")
    };
    (!latest.is_empty()).then(|| earlier + &text::shorten(&latest, ROUTING_CONTEXT_BYTES, None))
}
