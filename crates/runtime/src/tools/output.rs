//! What a tool gives back.

use std::{any::Any, fs::File};

use depute_core::{
    command::{Review, Steer},
    goal::{Brief, GoalFields},
    message::Content,
};
use depute_workspace::Seen;
use serde::Serialize;
use serde_json::Value;

/// What a tool gives back, or why it failed. The model reads either.
pub type ToolResult<T = Output> = Result<T, String>;

/// What a tool gives back. Make one from text or from [`Content`], with `into`.
pub struct Output(pub(crate) Reply);

pub(crate) enum Reply {
    Said {
        content: Content,
        /// The version of a file that the agent now knows.
        seen: Option<Seen>,
    },
    Ordered(Box<Order>),
}

/// Something that a tool asks the engine to do. The engine then gives the call its result.
pub(crate) enum Order {
    StartSubAgent {
        task: String,
        assignee: Assignee,
    },
    Delegate {
        goal: String,
        brief: Brief,
        check: Option<String>,
        assignee: Assignee,
    },
    SetGoal(GoalFields),
    Review(Review),
    Steer(Steer),
    HandOff {
        lead: String,
    },
    SendFile {
        file: File,
        path: String,
    },
}

/// Who is to do a piece of work: an earlier sub-agent, or else a new one in a role.
pub(crate) struct Assignee {
    pub agent_id: Option<String>,
    pub role: Option<String>,
}

impl Output {
    pub(crate) fn having_seen(content: impl Into<Content>, seen: Option<Seen>) -> Self {
        Self(Reply::Said {
            content: content.into(),
            seen,
        })
    }
}

/// `result` with a last line about the call. An order has no result yet, and stays as it is.
pub(crate) fn with_note(result: ToolResult, note: &str) -> ToolResult {
    let add = |text: &str| format!("{}\n{note}", text.strip_suffix('\n').unwrap_or(text));
    let mut output = result.map_err(|failure| add(&failure))?;
    if let Reply::Said { content, .. } = &mut output.0 {
        content.text = add(&content.text).into();
    }
    Ok(output)
}

impl<T: Into<Content>> From<T> for Output {
    fn from(content: T) -> Self {
        Self::having_seen(content, None)
    }
}

impl From<Order> for Output {
    fn from(order: Order) -> Self {
        Self(Reply::Ordered(order.into()))
    }
}

/// What the function of a [`tool`](crate::tool) can return: an [`Output`], or any value that is `Serialize`.
///
/// The model reads a string as it is, sees the images of a [`Content`], and reads any other value as JSON.
pub trait IntoOutput {
    /// Fails if the value cannot be written as JSON.
    fn into_output(self) -> ToolResult;
}

impl<T: Serialize + 'static> IntoOutput for T {
    fn into_output(self) -> ToolResult {
        if let Some(content) = (&self as &dyn Any).downcast_ref::<Content>() {
            return Ok(content.clone().into());
        }
        match serde_json::to_value(self) {
            Ok(Value::String(text)) => Ok(text.into()),
            Ok(value) => Ok(value.to_string().into()),
            Err(error) => Err(format!(
                "The tool ran, but its result cannot be written as JSON ({error})."
            )),
        }
    }
}

impl IntoOutput for Output {
    fn into_output(self) -> ToolResult {
        Ok(self)
    }
}

impl IntoOutput for Order {
    fn into_output(self) -> ToolResult {
        Ok(self.into())
    }
}
