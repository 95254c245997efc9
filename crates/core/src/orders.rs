//! What the lead or a person may do about goals and sub-agents. Each order becomes events, or a refusal that says why.

use std::sync::Arc;

use depute_text::{Text, text};

use crate::{
    budget::Budget,
    command::{Review, Steer, Verdict},
    event::{Asker, Assignment, Event, Fact, Origin, Source, Stop},
    goal::{Brief, Goal, GoalFields, Progress, Work},
    id::{AgentId, GoalId},
    report,
    run::{Run, Status},
    state::State,
    text,
};

const MAX_NAME_CHARS: usize = 80;
const MAX_UNREAD_STEERS: usize = 20;

/// An order that stands: the events to record, and what to tell whoever gave it.
#[derive(Debug)]
pub struct Granted {
    /// To be recorded together.
    pub facts: Vec<Fact>,
    /// For the agent or person.
    pub answer: Text,
}

/// An order, or why it is refused. What only a model can be told is a plain string, and not from the catalogue.
pub type Ruling<T = Granted> = Result<T, Text>;

/// Who is to do a piece of work.
#[derive(Clone, Debug)]
pub enum Worker {
    /// A new sub-agent in this role.
    New(Arc<str>),
    /// An earlier one, with its history and stage.
    Earlier(AgentId),
}

impl State {
    /// Records a goal, or revises the open one of that name. An optional field that is left out keeps its value.
    pub fn order_goal(&self, mut fields: GoalFields, budget: &Budget) -> Ruling {
        fields.name = fields.name.trim().to_owned();
        let name = &fields.name;
        if name.is_empty()
            || name.chars().count() > MAX_NAME_CHARS
            || name.contains(char::is_control)
        {
            return Err(
                format!("A goal's name is one line of 1 to {MAX_NAME_CHARS} characters.").into(),
            );
        }
        let open = self.goal(name).ok();
        let keep = |new: Option<String>, old: Option<&String>| {
            new.or(old.cloned()).filter(|text| !text.is_empty())
        };
        fields.scope = keep(
            fields.scope,
            open.and_then(|goal| goal.fields.scope.as_ref()),
        );
        fields.additional_context = keep(
            fields.additional_context,
            open.and_then(|goal| goal.fields.additional_context.as_ref()),
        );

        let Some(goal) = open else {
            if self.goals.len() >= budget.open_goals {
                return Err(format!(
                    "{} goals are open, which is the limit. Close some first.",
                    self.goals.len()
                )
                .into());
            }
            let goal_id: GoalId = self.mint("goal", self.goals_ever);
            let answer = format!("Recorded {} as {goal_id}, revision 1.", fields.name);
            return Ok(Granted {
                facts: vec![(
                    AgentId::lead(),
                    Event::GoalSet {
                        goal_id,
                        revision: 1,
                        fields,
                    },
                )],
                answer: answer.into(),
            });
        };
        fields.name.clone_from(&goal.fields.name);
        if fields == goal.fields {
            return Ok(Granted {
                facts: Vec::new(),
                answer: format!("Unchanged, at revision {}.", goal.revision).into(),
            });
        }
        let revision = goal.revision + 1;
        let mut answer = format!("Revised {} to revision {revision}.", fields.name);
        if let Some(Work { agent, .. }) = &goal.work {
            answer += &format!(
                " The work of {agent} is set aside. Delegate again, with agent_id {agent} to carry it on."
            );
        }
        let mut facts = self.stop_work(goal, Status::Superseded, text!("run-goal-revised"));
        facts.push((
            AgentId::lead(),
            Event::GoalSet {
                goal_id: goal.id.clone(),
                revision,
                fields,
            },
        ));
        Ok(Granted {
            facts,
            answer: answer.into(),
        })
    }

    /// Starts a sub-agent that answers `parent`'s `call`.
    pub fn order_subagent(
        &self,
        parent: &AgentId,
        call: usize,
        task: &str,
        worker: Worker,
        budget: &Budget,
    ) -> Ruling<Fact> {
        if let Worker::Earlier(id) = &worker
            && self
                .find_agent(id)
                .is_some_and(|agent| agent.stage.is_some())
            && self
                .latest_run(id)
                .is_some_and(|run| run.progress_binding.is_some())
        {
            return Err(format!(
                "{id} holds background work, which merges only by review. Use delegate or review."
            )
            .into());
        }
        self.assign(
            parent,
            worker,
            text::headline(task, 80),
            task,
            Origin::Blocking { call },
            budget,
        )
    }

    /// Briefs a background sub-agent on a goal.
    pub fn order_delegate(
        &self,
        goal: &str,
        brief: &Brief,
        check: Option<String>,
        worker: Worker,
        budget: &Budget,
    ) -> Ruling {
        let goal = self.goal(goal)?;
        if brief.task.trim().is_empty() {
            return Err("The task is empty.".into());
        }
        if let Some(Work {
            agent,
            progress: Progress::Working | Progress::Waiting { .. },
        }) = &goal.work
        {
            return Err(format!(
                "{agent} already has this goal. Wait for its result, steer it, or revise the goal."
            )
            .into());
        }
        let other_goal = |id: &AgentId| {
            self.goals.iter().find(|other| {
                other.id != goal.id && other.work.as_ref().is_some_and(|work| work.agent == *id)
            })
        };
        if let Worker::Earlier(id) = &worker
            && let Some(other) = other_goal(id)
        {
            return Err(format!(
                "{id} holds the work on {}. Review that first.",
                other.fields.name
            )
            .into());
        }
        let origin = Origin::Background {
            binding: goal.binding(),
            check,
            send_back: false,
        };
        let title = text::headline(&brief.title, 80);
        let fact = self.assign(&self.lead, worker, title, &brief.to_text(), origin, budget)?;
        let answer = format!(
            "{} is on it in the background. End your turn; its result will start your next.",
            fact.0
        );
        Ok(Granted {
            facts: vec![fact],
            answer: answer.into(),
        })
    }

    /// Sends words to the sub-agent that works on a goal.
    pub fn order_steer(&self, Steer { goal, message }: &Steer, by: &Asker) -> Ruling {
        let goal = self.goal(goal)?;
        let work = goal.work.as_ref();
        let working = work.filter(|work| {
            self.live_run(&work.agent)
                .is_some_and(|run| run.stop.is_none())
        });
        let Work { agent, .. } = working.ok_or(text!("goal-nobody-working"))?;
        if message.trim().is_empty() {
            return Err(text!("session-empty-message"));
        }
        if self.agent(agent).inbox.len() >= MAX_UNREAD_STEERS {
            return Err(text!(
                "goal-too-many-steers",
                agent,
                count = MAX_UNREAD_STEERS
            ));
        }
        let event = Event::Posted {
            text: report::steering(message).into(),
            source: Source::Steering,
            once: None,
            wakes: false,
        };
        let facts = [(agent.clone(), event)]
            .into_iter()
            .chain(report::news_of_steer(goal, message, by))
            .collect();
        Ok(Granted {
            facts,
            answer: text!("goal-steered", agent),
        })
    }

    /// Closes a goal and discards its work.
    pub fn order_drop(&self, review: &Review, by: &Asker) -> Ruling {
        let goal = self.goal(&review.goal)?;
        if let Some(work) = &goal.work
            && review.run_id.is_some()
        {
            check_seen(self.run_of(work), review)?;
        }
        let mut facts = self.stop_work(goal, Status::Cancelled, text!("run-goal-dropped"));
        facts.push((
            AgentId::lead(),
            Event::GoalClosed {
                goal_id: goal.id.clone(),
                accepted: false,
            },
        ));
        facts.extend(report::news_of_review(
            goal,
            Verdict::Drop,
            review.reason.as_deref(),
            by,
        ));
        Ok(Granted {
            facts,
            answer: text!("goal-dropped", goal = goal.fields.name),
        })
    }

    /// Has a goal's sub-agent go on, in the same session and stage.
    pub fn order_send_back(&self, review: &Review, by: &Asker, budget: &Budget) -> Ruling {
        let (goal, run) = self.reviewable(review, by)?;
        let reason = review
            .reason
            .as_deref()
            .filter(|reason| !reason.trim().is_empty());
        let reason = reason.ok_or(text!("goal-needs-reason"))?;
        if matches!(by, Asker::Call(_)) && goal.send_backs >= budget.send_backs {
            let count = goal.send_backs;
            return Err(format!(
                "This goal has been sent back {count} times, which is the limit. Accept it, drop it, or ask the user."
            ).into());
        }
        let mut granted = self.send_back(goal, run, &report::send_back(reason, run), budget)?;
        granted.facts.extend(report::news_of_review(
            goal,
            Verdict::SendBack,
            Some(reason),
            by,
        ));
        Ok(granted)
    }

    /// Has a goal's sub-agent fix what its check found, when an accept ran that again.
    pub fn order_fix(&self, goal: &GoalId, failure: &str, by: &Asker, budget: &Budget) -> Ruling {
        let goal = self.goal(goal.as_str())?;
        let run = self.run_of(goal.work.as_ref().ok_or("The goal has no work.")?);
        let mut granted =
            self.send_back(goal, run, &report::failed_recheck(failure, run), budget)?;
        granted
            .facts
            .extend(report::news_of_failed_accept(goal, by));
        Ok(granted)
    }

    fn send_back(&self, goal: &Goal, run: &Run, text: &str, budget: &Budget) -> Ruling {
        let check = run.check_command().map(str::to_owned);
        let origin = Origin::Background {
            binding: goal.binding(),
            check,
            send_back: true,
        };
        let worker = Worker::Earlier(run.agent_id.clone());
        let facts =
            vec![self.assign(&self.lead, worker, run.title.clone(), text, origin, budget)?];
        Ok(Granted {
            facts,
            answer: text!("goal-sent-back", agent = run.agent_id),
        })
    }

    /// The finished run that a review is about, if it is the latest on the current revision and its reviewer saw it.
    pub fn reviewable(&self, review: &Review, by: &Asker) -> Ruling<(&Goal, &Run)> {
        let goal = self.goal(&review.goal)?;
        let Some(work) = &goal.work else {
            return Err(text!(
                "goal-revision-not-delegated",
                revision = goal.revision
            ));
        };
        let run = self.run_of(work);
        match (&work.progress, by) {
            (Progress::Working, _) => {
                Err(text!("goal-still-working", agent = work.agent))
            }
            (_, Asker::Command(_)) => check_seen(run, review),
            (Progress::Withheld, _) if review.verdict == Verdict::Accept => Err(
                "Your provider refused the text of this result, so you have not seen it. Ask the user to review it, or \
                 send it back."
                    .into(),
            ),
            (Progress::Shown(_) | Progress::Withheld, _) => Ok(()),
            _ => Err("You have not been shown this result yet. End your turn, and it will start your next.".into()),
        }?;
        Ok((goal, run))
    }

    /// Gives the conversation and the present lead's goals to another lead.
    pub fn order_handoff(&self, role: &Arc<str>, budget: &Budget) -> Ruling {
        if *role == self.lead().role {
            return Err(format!("You are {role} already.").into());
        }
        if self.spent.handoffs >= budget.handoffs {
            return Err(format!(
                "This request has been handed on {} times, which is the limit. Answer it yourself.",
                budget.handoffs
            )
            .into());
        }
        let event = Event::LeadChosen {
            role: role.clone(),
            handoff: true,
            usage: None,
        };
        let answer = format!(
            "Handed over. You are now {role}, and answer for the conversation and these goals:\n{}",
            self.goal_document()
        );
        Ok(Granted {
            facts: vec![(AgentId::lead(), event)],
            answer: answer.into(),
        })
    }

    fn stop_work(&self, goal: &Goal, status: Status, reason: Text) -> Vec<Fact> {
        let working = goal
            .work
            .iter()
            .filter(|work| work.progress == Progress::Working);
        working
            .map(|work| {
                (
                    work.agent.clone(),
                    Event::Stopping(Stop {
                        status,
                        reason: reason.clone(),
                    }),
                )
            })
            .collect()
    }

    fn assign(
        &self,
        parent: &AgentId,
        worker: Worker,
        title: String,
        text: &str,
        origin: Origin,
        budget: &Budget,
    ) -> Ruling<Fact> {
        if let Some(stop) = self.live_run(parent).and_then(|run| run.stop.as_ref()) {
            return Err(text!("goal-not-started", reason = stop.reason));
        }
        if text.trim().is_empty() {
            return Err("The task is empty.".into());
        }
        if self.agent(parent).depth >= budget.depth {
            return Err(format!(
                "Sub-agents may nest {} deep, and you are at that limit. Do this yourself.",
                budget.depth
            )
            .into());
        }
        if self.spent.subagents >= budget.subagents {
            return Err(text!("goal-sub-agent-limit", limit = budget.subagents));
        }
        let (id, role) = match worker {
            Worker::New(role) => (self.mint("sub", self.agents_ever), role),
            Worker::Earlier(id) => {
                let agent = self
                    .find_agent(&id)
                    .filter(|agent| agent.parent.as_ref() == Some(parent));
                let agent = agent.ok_or_else(|| {
                    Text::from(format!(
                        "You have no sub-agent {id}. Leave agent_id out to start one."
                    ))
                })?;
                if self.live_run(&id).is_some() {
                    return Err(text!("goal-agent-busy", agent = id));
                }
                (id, agent.role.clone())
            }
        };
        let run_id = self.mint("run", self.runs_ever);
        let parent = parent.clone();
        let text = text.into();
        Ok((
            id,
            Event::RunQueued(Assignment {
                run_id,
                parent,
                role,
                title,
                text,
                origin,
                resumed: false,
            }),
        ))
    }
}

fn check_seen(run: &Run, review: &Review) -> Ruling<()> {
    match &review.run_id {
        Some(seen) if *seen == run.run_id => Ok(()),
        Some(seen) => Err(text!("goal-stale-run", seen, run = run.run_id)),
        None => Err(text!("goal-needs-run")),
    }
}
