//! The public event stream. A stored field is sent only if it is listed here.

use depute_core::{
    event::{Conflict, Entry},
    id::AgentId,
    view::{ItemKind, Notice, Signal, Spending, ViewChange, ViewUpdate},
};
use depute_text::{Text, fields};
use serde::Serialize;
use serde_json::{Map, Value, json};

/// The public fields of each type of entry, beside `seq`, `at`, `agent` and `type`.
fn public_fields(kind: &str) -> &'static [&'static str] {
    match kind {
        "user_said" => &["command", "message"],
        "posted" => &["text", "source", "wakes"],
        "command_lines_ended" => &["outputs"],
        "delivered" => &["allowance"],
        "result_shown" => &["goal_id", "text", "ended"],
        "run_queued" => &[
            "run_id", "parent", "role", "title", "text", "origin", "resumed",
        ],
        "run_started" => &["run_id"],
        "lead_chosen" => &["role", "handoff", "usage"],
        "prefix_defined" => &["id", "prefix"],
        "prefix_chosen" => &["id", "model"],
        "context_known" => &["fingerprint"],
        "retrying" => &["error", "delay_ms", "timing", "outage_left_ms", "usage"],
        "withdrawn" => &["parts", "error", "usage"],
        "replied" => &[
            "reply",
            "usage",
            "timing",
            "allowance",
            "truncated",
            "cached",
            "endpoint",
        ],
        "call_started" => &["call", "before"],
        "call_ended" => &["call", "content", "ms", "failed", "seen"],
        "calls_reopened" => &["calls"],
        "file_sent" => &["path", "copy"],
        "goal_set" | "goal_reopened" => &["goal_id", "revision", "fields"],
        "reminded" | "recommended" => &["goal_id"],
        "goal_closed" => &["goal_id", "accepted"],
        "check_ended" => &["outcome", "retry"],
        "recheck_started" => &["changes"],
        "recheck_ended" => &["outcome"],
        "rebased" => &["paths", "text"],
        "files_changed" => &["change_id"],
        "change_listed" => &["change_id", "changes"],
        "merge_planned" => &["id", "plan", "changes", "asker", "goal_id", "undoes"],
        "merge_ended" => &["conflicts"],
        "stopping" => &["status", "reason"],
        "run_ended" => &["run_id", "status", "error", "changes"],
        "compacted" => &["dropped", "preface", "usage"],
        "command_ended" => &["command", "text", "refused"],
        "rested" => &["ending", "open_goals"],
        _ => &[],
    }
}

/// Whether a field of this type of entry is sent. A text's code and arguments go with the text.
pub(super) fn is_public(kind: &str, field: &str) -> bool {
    let text = field.strip_suffix("_code").or(field.strip_suffix("_args"));
    ["seq", "at", "agent", "type"].contains(&field)
        || public_fields(kind).contains(&text.unwrap_or(field))
}

/// An event that is not stored, and has no id.
#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(tag = "type", rename_all = "snake_case")]
pub(super) enum LiveEvent {
    /// More of the reply that the lead is writing. Its `replied` entry has the whole of it.
    Text {
        /// The new words.
        text: String,
        /// The bytes of this attempt that came before them.
        offset: usize,
    },
    /// An agent waits for a model permit.
    Waiting { agent: AgentId },
    /// An agent's request is with the model.
    Asking { agent: AgentId },
    /// The session cannot go on until something is fixed. It keeps trying.
    Trouble {
        #[serde(flatten, with = "fields::error")]
        #[cfg_attr(feature = "openapi", schema(value_type = fields::ErrorText))]
        error: Text,
    },
}

/// What an entry means, which a reader could otherwise learn only from the entries before it.
#[derive(Default, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub(super) struct Derived {
    /// The name of the tool whose call it starts or ends.
    #[serde(skip_serializing_if = "Option::is_none")]
    tool: Option<String>,
    /// Something to tell the user now. Each is given once.
    #[serde(skip_serializing_if = "Option::is_none")]
    notice: Option<Notice>,
    /// The changes that a merge or the lead's turn has just left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    left_out: Option<Vec<Conflict>>,
    /// The totals of the whole session, on an entry that adds to them.
    #[serde(skip_serializing_if = "Option::is_none")]
    spending: Option<Spending>,
}

pub(super) fn of_entry(entry: &Entry, update: &ViewUpdate) -> Value {
    let mut event = to_object(entry);
    let kind = event["type"].as_str().unwrap_or_default().to_owned();
    event.retain(|field, _| is_public(&kind, field));
    event.extend(to_object(&derive(entry, update)));
    event.into()
}

pub(super) fn of_signal(signal: &Signal) -> Value {
    json!(match signal.clone() {
        Signal::Text { text, offset, .. } => LiveEvent::Text { text, offset },
        Signal::Waiting(agent) => LiveEvent::Waiting { agent },
        Signal::Asking(agent) => LiveEvent::Asking { agent },
        Signal::Trouble(error) => LiveEvent::Trouble { error },
    })
}

fn derive(entry: &Entry, update: &ViewUpdate) -> Derived {
    let mut derived = Derived::default();
    for change in &update.changes {
        match (change, change.said()) {
            (ViewChange::Call { agent, name, .. }, _) if *agent == entry.agent => {
                derived.tool = Some(name.to_string());
            }
            (ViewChange::Status { status }, _) if entry.event.usage().is_some() => {
                derived.spending = Some(status.spending);
            }
            (_, Some(ItemKind::Notice { notice })) => derived.notice = Some(notice.clone()),
            (_, Some(ItemKind::LeftOut { paths, .. })) => derived.left_out = Some(paths.clone()),
            _ => {}
        }
    }
    derived
}

fn to_object(fields: &impl Serialize) -> Map<String, Value> {
    match json!(fields) {
        Value::Object(object) => object,
        _ => unreachable!("a struct is written as an object"),
    }
}
