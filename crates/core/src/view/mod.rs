//! What a person sees of a session. Every front end renders this, and none works it out for itself.
//!
//! A [`Projector`] turns journal entries and live [`Signal`]s into [`ViewChange`]s. Applying those changes to an earlier
//! [`View`] gives the later one.

mod agent;
mod call;
mod change;
mod goal;
mod item;
mod projector;
mod session;
mod speech;
mod status;
#[cfg(test)]
mod tests;

pub use self::{
    agent::{AgentView, Doing, RunView, Span, SpanKind},
    call::{Call, CallArgument, CallProgress, CallStatus},
    change::{ViewChange, ViewUpdate},
    goal::{GoalState, GoalStep, GoalStepKind, GoalView},
    item::{Item, ItemKind, Notice, TaskKind},
    projector::{Projector, Signal},
    session::{History, View},
    speech::{Layout, Speech},
    status::{Recheck, SessionStatus, Spending, WorkClock},
};
