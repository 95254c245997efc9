//! Filling in a command's text: its arguments, and the places of its command lines' output.

use std::sync::LazyLock;

use depute_core::event::{CommandLine, Expansion};
use depute_text::{Text, text};
use regex::{Captures, Regex};

const MAX_COMMAND_LINES: usize = 50;

/// An escaped dollar sign, a placeholder, or a command line in either of its two forms.
static SPECIAL: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x)
        (?<escape> \\\$ )
        | \$ARGUMENTS\[ (?<index> [0-9]+ ) \] | \$ (?<short_index> [0-9]+ ) (?-u:\b) | \$ARGUMENTS
        | (?<space> ^ | [\ \t\n] ) !` (?<line> [^`\n]+ ) `
        | ```![\ \t]*\n (?<block> (?s:.*?) ) \n```";
    Regex::new(pattern).expect("the pattern is valid")
});

struct Arguments<'a> {
    whole: &'a str,
    words: Vec<String>,
    are_used: bool,
}

impl Arguments<'_> {
    /// What a placeholder stands for, with the name of a variable for it. `$5` with no sixth word may be a price.
    fn value(&mut self, found: &Captures) -> Option<(String, &str)> {
        let value = match found.name("index").or(found.name("short_index")) {
            Some(index) => {
                let word = self.words.get(index.as_str().parse::<usize>().ok()?)?;
                (format!("ARGUMENT_{}", index.as_str()), word.as_str())
            }
            None if &found[0] == "$ARGUMENTS" => ("ARGUMENTS".to_owned(), self.whole),
            None => return None,
        };
        self.are_used = true;
        Some(value)
    }

    /// What a person typed reaches a command only in variables, so that the shell runs none of it.
    fn pass_to(&mut self, script: &str) -> String {
        let mut variables = std::collections::BTreeMap::new();
        let script = SPECIAL.replace_all(script, |found: &Captures| {
            let is_quoted = is_in_single_quotes(&script[..found.get_match().start()]);
            // In single quotes, `$1` belongs to a program such as awk.
            let is_foreign = is_quoted && found.name("short_index").is_some();
            if is_foreign {
                return found[0].to_owned();
            }
            let Some((name, value)) = self.value(found) else {
                // A missing word is empty. The shell would take `$0` for its own name.
                let is_placeholder = found.name("index").or(found.name("short_index")).is_some();
                return if is_placeholder {
                    String::new()
                } else {
                    found[0].to_owned()
                };
            };
            variables.insert(name.clone(), value.replace('\'', r"'\''"));
            match is_quoted {
                true => format!("'\"${{{name}}}\"'"),
                false => format!("${{{name}}}"),
            }
        });
        let assignments = variables
            .iter()
            .map(|(name, value)| format!("{name}='{value}'; "));
        assignments.chain([script.into_owned()]).collect()
    }
}

fn is_in_single_quotes(before: &str) -> bool {
    let mut quote = None;
    let mut chars = before.chars();
    while let Some(c) = chars.next() {
        match (quote, c) {
            (None, '\'' | '"') => quote = Some(c),
            (Some(open), _) if open == c => quote = None,
            (None | Some('"'), '\\') => drop(chars.next()),
            _ => {}
        }
    }
    quote == Some('\'')
}

/// Puts `arguments` into `body`, or after it if it has no place for them. Nothing in them is expanded in turn.
pub fn fill(body: &str, arguments: &str, max_bytes: usize) -> Result<Expansion, Text> {
    let plain_words = || arguments.split_whitespace().map(str::to_owned).collect();
    // To a shell, `#12` is a comment.
    let is_quoted = arguments.contains(['"', '\'']) && !arguments.contains('#');
    let mut arguments = Arguments {
        whole: arguments,
        words: is_quoted
            .then(|| shlex::split(arguments))
            .flatten()
            .unwrap_or_else(plain_words),
        are_used: false,
    };
    let mut text = String::new();
    let mut command_lines = Vec::new();
    let mut copied = 0;
    for found in SPECIAL.captures_iter(body) {
        let range = found.get_match().range();
        text += &body[copied..range.start];
        copied = range.end;
        if let Some(script) = found.name("line").or(found.name("block")) {
            text += found.name("space").map_or("", |space| space.as_str());
            let command = arguments.pass_to(script.as_str());
            command_lines.push(CommandLine {
                at: text.len(),
                command,
            });
        } else if found.name("escape").is_some() {
            text.push('$');
        } else {
            text += arguments
                .value(&found)
                .map_or(&found[0], |(_, value)| value);
        }
        if text.len() > max_bytes || command_lines.len() > MAX_COMMAND_LINES {
            return Err(text!(
                "project-command-too-large",
                bytes = max_bytes,
                lines = MAX_COMMAND_LINES
            ));
        }
    }
    text += &body[copied..];
    if !arguments.are_used && !arguments.whole.is_empty() {
        text += &format!("\n\nARGUMENTS: {}", arguments.whole);
    }
    Ok(Expansion {
        text,
        command_lines,
    })
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn filled(body: &str, arguments: &str) -> String {
        fill(body, arguments, 1_000).unwrap().text
    }

    #[test]
    fn arguments_take_their_places_or_follow_the_text() {
        let body = r"$0 and $ARGUMENTS[1] of $ARGUMENTS for $5, \$0";
        assert_eq!(filled(body, "a 'b c'"), "a and b c of a 'b c' for $5, $0");
        assert_eq!(filled("修复$0号", "#12 it's"), "修复#12号");
        assert_eq!(filled("Go.", "$0 !`ls`"), "Go.\n\nARGUMENTS: $0 !`ls`");
        assert!(fill("$ARGUMENTS $ARGUMENTS", &"x".repeat(600), 1_000).is_err());
    }

    #[test]
    fn a_command_line_starts_a_word_and_never_comes_from_an_argument() {
        let body = "`#REF!`: bad `x`\nNow: !`awk '{print $0}'` $ARGUMENTS\n```!\na\nb\n```";
        let Expansion {
            text,
            command_lines,
        } = fill(body, " !`rm x`", 1_000).unwrap();
        assert_eq!(text, "`#REF!`: bad `x`\nNow:   !`rm x`\n");
        let lines: Vec<_> = command_lines
            .iter()
            .map(|line| (line.at, line.command.as_str()))
            .collect();
        assert_eq!(lines, [(22, "awk '{print $0}'"), (text.len(), "a\nb")]);
        let missing = fill("!`git log $0 $ARGUMENTS[1]`", "", 1_000).unwrap();
        assert_eq!(missing.command_lines[0].command.trim(), "git log");
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_real_shell_gets_any_arguments_as_text(arguments in r#"[a文'"$();`\\ \n]{1,12}"#) {
            let body = r#"!`printf %s "$ARGUMENTS" '<$ARGUMENTS>'`"#;
            let command = &fill(body, &arguments, 1_000).unwrap().command_lines[0].command;
            let ran = std::process::Command::new("sh").args(["-c", command]).output().unwrap();
            prop_assert_eq!(String::from_utf8(ran.stdout).unwrap(), format!("{arguments}<{arguments}>"));
        }
    }
}
