//! What the engine must know of a tool in order to run it.

use std::time::Duration;

use depute_core::calls::Phase;

/// When a tool runs, who may have it, and what happens to it after a crash.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Properties {
    pub(crate) phase: Phase,
    pub(crate) after_crash: AfterCrash,
    pub(crate) audience: Audience,
    /// Whether a cancel may drop it midway. If not, it is short, and is waited for.
    pub(crate) is_cancellable: bool,
    pub(crate) timeout: Option<Duration>,
    /// Whether it can see the workspace, so that it must come after the writes before it.
    pub(crate) sees_files: bool,
    /// Whether it is so quick that its result can share a commit with the reply that asked for it.
    pub(crate) is_quick: bool,
    /// Whether its result depends only on the files, so that the result cache can check it.
    pub(crate) is_repeatable: bool,
}

/// What happens to a call that a crash cut short.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum AfterCrash {
    /// It has had no effect outside the journal, so its start is not journaled, and it simply runs.
    Run,
    /// It runs again.
    Repeat,
    /// It runs again if its [fingerprint](super::Tool::fingerprint) is the same.
    RepeatIfUnchanged,
    /// Its agent is told that its outcome is unknown.
    Report,
}

/// Who may be offered a tool, if their role allows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Audience {
    Everyone,
    /// Leads, and the sub-agents whose role names it. It acts outside any stage.
    RolesThatNameIt,
    Leads,
    SubAgents,
    /// A lead that may hand out work in any way, whether or not its role names this tool.
    DelegatingLeads,
    /// One of several leads, whether or not its role names this tool.
    SeveralLeads,
    Nobody,
}

impl Properties {
    /// A tool with no side effect. It runs in parallel with other reads, runs again after a crash, and is open to
    /// every sub-agent. It has ten minutes.
    pub const READ: Self = Self {
        phase: Phase::Read,
        after_crash: AfterCrash::Run,
        audience: Audience::Everyone,
        is_cancellable: true,
        timeout: Some(Duration::from_secs(600)),
        sees_files: true,
        is_quick: false,
        is_repeatable: false,
    };

    /// A tool with a side effect. It runs alone and at most once, and a sub-agent's role must name it.
    pub const WRITE: Self = Self {
        phase: Phase::Write,
        after_crash: AfterCrash::Report,
        audience: Audience::RolesThatNameIt,
        ..Self::READ
    };

    pub(crate) const READS_FILES: Self = Self {
        timeout: None,
        is_repeatable: true,
        ..Self::READ
    };

    pub(crate) const WRITES_FILES: Self = Self {
        audience: Audience::Everyone,
        is_cancellable: false,
        timeout: None,
        ..Self::WRITE
    };

    /// A lead's tool that only gives an [`Order`](super::Order), which is journaled together with its result.
    pub(crate) const ORDER: Self = Self {
        after_crash: AfterCrash::Run,
        audience: Audience::DelegatingLeads,
        ..Self::WRITES_FILES
    };

    /// Declares that a call does no harm when it is made twice, so that it runs again after a crash.
    pub const fn repeat_after_crash(self) -> Self {
        Self {
            after_crash: AfterCrash::Repeat,
            ..self
        }
    }

    /// Declares that a call runs again after a crash only if its [fingerprint](super::Tool::fingerprint) is the same.
    pub const fn repeat_if_unchanged(self) -> Self {
        Self {
            after_crash: AfterCrash::RepeatIfUnchanged,
            ..self
        }
    }

    pub(crate) fn is_read_only(self) -> bool {
        self.phase == Phase::Read
    }
}
