//! What a path argument names.

use std::sync::Arc;

use depute_workspace::View;

pub enum Target {
    /// A path in the agent's own view.
    Own(View, String),
    /// A path in files that it may only read, such as a sub-agent's stage. The agent knows their top as `root`.
    Other {
        view: View,
        path: String,
        root: String,
    },
    Text(Arc<str>),
}
