//! The slash commands that every chat front end shares. [`parse`] a message, and [`execute`] it if it is one.

mod act;
mod changes;
mod show;

use depute_text::{Text, text};

pub use self::{
    act::{Outcome, Seen, answer, change_setting, execute},
    changes::{
        Section, change_id, change_name, change_row, file_count, file_lines, missing_diff,
        numbered_changes,
    },
    show::{escaped, lane_load, setting_rows, typed},
};
use crate::{Result, Session, context::commands};

/// A slash command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "`help` explains each")]
pub enum Kind {
    Help,
    Goals,
    Agents,
    Diff,
    Usage,
    Settings,
    Accept,
    SendBack,
    Drop,
    Steer,
    Cancel,
    Resume,
    Compact,
    Changes,
    Undo,
    Redo,
    New,
}

impl Kind {
    /// What it does.
    pub fn help(self) -> Text {
        match self {
            Self::Help => text!("slash-help-help"),
            Self::Goals => text!("slash-help-goals"),
            Self::Agents => text!("slash-help-agents"),
            Self::Diff => text!("slash-help-diff"),
            Self::Usage => text!("slash-help-usage"),
            Self::Settings => text!("slash-help-settings"),
            Self::Accept => text!("slash-help-accept"),
            Self::SendBack => text!("slash-help-sendback"),
            Self::Drop => text!("slash-help-drop"),
            Self::Steer => text!("slash-help-steer"),
            Self::Cancel => text!("slash-help-cancel"),
            Self::Resume => text!("slash-help-resume"),
            Self::Compact => text!("slash-help-compact"),
            Self::Changes => text!("slash-help-changes"),
            Self::Undo => text!("slash-help-undo"),
            Self::Redo => text!("slash-help-redo"),
            Self::New => text!("slash-help-new"),
        }
    }

    /// What follows its name, if anything does. Brackets mark what may be left out.
    pub fn arguments(self) -> Option<Text> {
        match self {
            Self::Diff | Self::Accept => Some(text!("slash-takes-optional-goal")),
            Self::Settings => Some(text!("slash-takes-setting")),
            Self::SendBack => Some(text!("slash-takes-reason")),
            Self::Drop => Some(text!("slash-takes-goal")),
            Self::Steer => Some(text!("slash-takes-words")),
            Self::Changes | Self::Undo | Self::Redo => Some(text!("slash-takes-number")),
            Self::Help
            | Self::Goals
            | Self::Agents
            | Self::Usage
            | Self::Cancel
            | Self::Resume
            | Self::Compact
            | Self::New => None,
        }
    }

    /// Whether it first shows what it would do, and does it only for someone who has seen that.
    pub fn shows_first(self) -> bool {
        matches!(self, Self::Accept | Self::Undo | Self::Redo)
    }
}

/// A command and its name.
#[derive(Clone, Copy, Debug)]
pub struct Spec {
    /// Which.
    pub kind: Kind,
    /// Its name, without the slash.
    pub name: &'static str,
}

const fn spec(kind: Kind, name: &'static str) -> Spec {
    Spec { kind, name }
}

/// Every command, in the order that `/help` lists them.
pub const COMMANDS: &[Spec] = &[
    spec(Kind::Help, "help"),
    spec(Kind::Goals, "goals"),
    spec(Kind::Agents, "agents"),
    spec(Kind::Diff, "diff"),
    spec(Kind::Usage, "usage"),
    spec(Kind::Settings, "settings"),
    spec(Kind::Accept, "accept"),
    spec(Kind::SendBack, "sendback"),
    spec(Kind::Drop, "drop"),
    spec(Kind::Steer, "steer"),
    spec(Kind::Cancel, "cancel"),
    spec(Kind::Resume, "resume"),
    spec(Kind::Compact, "compact"),
    spec(Kind::Changes, "changes"),
    spec(Kind::Undo, "undo"),
    spec(Kind::Redo, "redo"),
    spec(Kind::New, "new"),
];

/// A command as someone typed it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Invocation {
    /// Which, or none if no command has that name.
    pub kind: Option<Kind>,
    /// What followed the name.
    pub arguments: String,
}

/// Reads a message whose first word is a slash and letters. Any other, such as `/etc/hosts is wrong`, is for the lead.
pub fn parse(message: &str) -> Option<Invocation> {
    let (name, arguments) = commands::split(message)?;
    let is_name = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name
            .chars()
            .all(|c| c.is_ascii_alphabetic() || c == '-' || c == '_');
    let name = name.replace(['-', '_'], "");
    let kind = COMMANDS
        .iter()
        .find(|spec| spec.name.eq_ignore_ascii_case(&name))
        .map(|spec| spec.kind);
    is_name.then(|| Invocation {
        kind,
        arguments: arguments.to_owned(),
    })
}

/// Like [`parse`], but a command that the project's files define is a message too: [`Session::send`] expands it.
pub async fn recognize(session: &Session, message: &str) -> Result<Option<Invocation>> {
    let invocation = parse(message);
    if let Some((Invocation { kind: None, .. }, (name, _))) =
        invocation.as_ref().zip(commands::split(message))
        && session.load_commands().await?.find(name).is_some()
    {
        return Ok(None);
    }
    Ok(invocation)
}

fn first_word(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace)
        .map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn paths_and_comments_are_messages() {
        for message in ["/etc/hosts is wrong", "// why?", "/", "/a.txt", "see /help"] {
            assert_eq!(parse(message), None, "{message}");
        }
        assert_eq!(parse("/acept").unwrap().kind, None);
        assert_eq!(parse("／Send-Back x").unwrap().kind, Some(Kind::SendBack));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn any_arguments_come_through(spec in prop::sample::select(COMMANDS), gap in "[ \n\u{3000}]{1,2}", rest in "\\PC*") {
            let expected = Invocation { kind: Some(spec.kind), arguments: rest.trim().into() };
            prop_assert_eq!(parse(&format!("/{}{gap}{rest}", spec.name)), Some(expected));
        }
    }
}
