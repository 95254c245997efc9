//! Names of the things in a session.

use std::{fmt, sync::Arc};

use depute_text::{Argument, ToArgument};
use serde::{Deserialize, Serialize};

macro_rules! id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
        pub struct $name(Arc<str>);

        impl $name {
            /// The id as text.
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl<T: Into<Arc<str>>> From<T> for $name {
            fn from(text: T) -> Self {
                Self(text.into())
            }
        }

        impl ToArgument for $name {
            fn to_argument(&self) -> Argument {
                self.0.to_argument()
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&self.0)
            }
        }
    };
}

id!(
    /// `lead`, or a sub-agent such as `sub-91c2e0`.
    AgentId
);
id!(
    /// One stretch of an agent's work, such as `run-07b3aa`.
    RunId
);
id!(
    /// A goal, such as `goal-5d41f0`.
    GoalId
);

impl AgentId {
    /// The agent that the user talks to.
    pub fn lead() -> Self {
        "lead".into()
    }

    /// Whether this is the agent that the user talks to.
    pub fn is_lead(&self) -> bool {
        self.as_str() == "lead"
    }
}

/// The `count`th id of a kind. Ids differ visibly from their neighbours, so that a model's slip names nothing, and an
/// odd multiplier keeps them distinct.
pub(crate) fn mint<Id: From<String>>(kind: &str, salt: u64, count: usize) -> Id {
    let start = kind.bytes().fold(salt, |start, byte| {
        start.rotate_left(13).wrapping_add(byte.into())
    });
    let scattered = (count as u64).wrapping_mul(0x9e_3779).wrapping_add(start);
    format!("{kind}-{:06x}", scattered & 0xff_ffff).into()
}
