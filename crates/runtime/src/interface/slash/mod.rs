//! The slash commands that every chat front end shares. [`parse`] a message, and [`execute`] it if it is one.

mod act;
mod changes;
mod merges;
mod show;

use depute_core::settings::Label;

pub use self::{
    act::{Outcome, Seen, answer, change_setting, execute},
    changes::{
        Section, change_id, change_name, change_row, file_count, file_lines, missing_diff,
        numbered_changes,
    },
    merges::{LeftOut, Merges},
    show::{escaped, lane_load, setting_rows, typed},
};

/// A slash command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "COMMANDS explains each")]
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
    /// Whether it first shows what it would do, and does it only for someone who has seen that.
    pub fn shows_first(self) -> bool {
        matches!(self, Self::Accept | Self::Undo | Self::Redo)
    }
}

/// How a command is written and what it does.
#[derive(Clone, Copy, Debug)]
pub struct Spec {
    /// Which.
    pub kind: Kind,
    /// Its name, without the slash.
    pub name: &'static str,
    /// What follows the name. Brackets mark what may be left out.
    pub arguments: Label,
    /// What it does.
    pub help: Label,
}

const NOTHING: Label = Label { en: "", zh: "" };
const A_GOAL: Label = Label {
    en: "[goal]",
    zh: "[目标]",
};
const A_CHANGE: Label = Label {
    en: "[number]",
    zh: "[编号]",
};

const fn spec(
    kind: Kind,
    name: &'static str,
    arguments: Label,
    en: &'static str,
    zh: &'static str,
) -> Spec {
    Spec {
        kind,
        name,
        arguments,
        help: Label { en, zh },
    }
}

/// Every command, in the order that `/help` lists them.
#[rustfmt::skip]
pub const COMMANDS: &[Spec] = &[
    spec(Kind::Help, "help", NOTHING, "List the commands", "列出命令"),
    spec(Kind::Goals, "goals", NOTHING, "Show the open goals", "查看未完成的目标"),
    spec(Kind::Agents, "agents", NOTHING, "Show the sub-agents", "查看子代理"),
    spec(Kind::Diff, "diff", A_GOAL, "Show a goal's unmerged work", "查看目标尚未合并的改动"),
    spec(Kind::Usage, "usage", NOTHING, "Show tokens, cost and calls in flight", "查看用量、费用和进行中的调用"),
    spec(Kind::Settings, "settings", Label { en: "[key value]", zh: "[设置项 值]" },
        "Show the settings, or change one", "查看或修改设置"),
    spec(Kind::Accept, "accept", A_GOAL, "Merge the work whose diff you saw", "合并你已看过的改动"),
    spec(Kind::SendBack, "sendback", Label { en: "[goal] reason", zh: "[目标] 原因" },
        "Have the work redone", "退回重做"),
    spec(Kind::Drop, "drop", Label { en: "goal", zh: "目标" },
        "Close a goal and discard its work", "放弃目标并丢弃其改动"),
    spec(Kind::Steer, "steer", Label { en: "[goal] words", zh: "[目标] 内容" },
        "Send a hint to a working sub-agent", "给工作中的子代理发提示"),
    spec(Kind::Cancel, "cancel", NOTHING, "Stop all work; goals and changes stay", "停止全部工作，保留目标和改动"),
    spec(Kind::Resume, "resume", NOTHING, "Carry on the work that failed", "继续失败的工作"),
    spec(Kind::Compact, "compact", NOTHING, "Shorten the conversation", "压缩上下文"),
    spec(Kind::Changes, "changes", A_CHANGE, "List what was changed, or show one diff", "列出已做的改动，或查看其中一项"),
    spec(Kind::Undo, "undo", A_CHANGE, "Show the latest change; repeat to undo it", "查看最近的改动，再发一次即撤销"),
    spec(Kind::Redo, "redo", A_CHANGE, "Show what was undone; repeat to redo it", "查看已撤销的改动，再发一次即重做"),
    spec(Kind::New, "new", NOTHING, "Start afresh", "开始新会话"),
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
    // Chinese keyboards may give the full-width slash.
    let (name, arguments) = first_word(message.trim().strip_prefix(['/', '／'])?);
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
