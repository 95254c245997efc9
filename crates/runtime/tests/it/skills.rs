//! Skills, and the slash commands that files define.

use depute::slash;
use depute_testkit::script::*;

use crate::site::*;

fn skill(keys: &str, body: &str) -> String {
    format!("---\n{keys}\n---\n{body}\n")
}

fn echo() -> Cast {
    Cast::new().part_fn("", |_| say("Done."))
}

#[tokio::test]
async fn a_skill_is_listed_then_read_and_its_scripts_run_wherever_it_is_kept() {
    for folder in [
        ".agents",
        ".claude",
        "../user/.claude",
        "../user/.agents",
        "../home",
    ] {
        let text = skill(
            "name: invoices\ndescription: Use when: WHEN",
            "HOW, in ${CLAUDE_SKILL_DIR}/run.sh",
        );
        let files = [
            (
                &*format!("{folder}/skills/office/invoices/SKILL.md"),
                &*text,
            ),
            (
                &format!("{folder}/skills/office/invoices/run.sh"),
                "echo RAN",
            ),
            ("../user/.claude/.credentials.json", "TOKEN"),
            // Commands would otherwise see the checkout that these tests run in.
            (".git/HEAD", ""),
        ];
        let lead = |asked: &Asked| match asked.step {
            0 => calls([
                read("skill:invoices"),
                read("skill:invoices/run.sh"),
                read("skill:invoices/../../../../../home/depute.db"),
            ]),
            1 => {
                let script = asked.results[0].split("HOW, in ").nth(1).unwrap().trim();
                calls([shell(&format!(
                    "sh {script}; cat $(dirname {script})/../../../.cred* || true"
                ))])
            }
            _ => say("Done."),
        };
        let site = begin(Cast::new().part_fn("", lead), &files).await;
        site.run("Go").await;

        let log = site.provider.log();
        holds(&log[0].system, &["- invoices: Use when: WHEN"]);
        assert!(!log[0].raw.contains("HOW"));
        holds(&log[1].results[1], &["echo RAN"]);
        holds(&log[1].results[2], &["outside"]);
        holds(&log[2].results[0], &["RAN"]);
        assert!(!log[2].raw.contains("TOKEN"), "{folder}");
    }
}

#[tokio::test]
async fn many_skills_take_a_bounded_part_of_the_prompt_and_can_all_be_found() {
    let text = skill(
        &format!("description: {}END", "很长的说明。".repeat(60)),
        "",
    );
    for count in [1, 100, 900] {
        let names: Vec<_> = (0..count)
            .map(|n| format!(".agents/skills/skill-number-{n}/SKILL.md"))
            .collect();
        let files: Vec<_> = names
            .iter()
            .map(|name| (name.as_str(), text.as_str()))
            .collect();
        let search = call(
            "grep",
            json!({ "pattern": format!("number-{}:", count - 1), "path": "skill:" }),
        );
        let site = begin(
            Cast::new().part("", [calls([search]), say("Done.")]),
            &files,
        )
        .await;
        site.run("Go").await;

        let last = site.provider.log().pop().unwrap();
        assert!(last.system.len() < 9_000, "{count}: {}", last.system.len());
        assert_eq!(last.system.contains("END"), count == 1);
        assert_eq!(
            last.system.contains(&format!("number-{}", count - 1)),
            count <= 100
        );
        holds(&last.results[0], &["很长的说明"]);
    }
}

#[tokio::test]
async fn a_projects_skill_replaces_the_users_and_a_role_can_start_with_one() {
    let files = [
        (
            "../user/.claude/skills/style/SKILL.md",
            &*skill("description: d", "PERSONAL"),
        ),
        (
            ".claude/skills/style/SKILL.md",
            &skill("description: d", "PROJECT"),
        ),
        (
            ".claude/skills/ship/SKILL.md",
            &skill(
                "description: HIDDEN\ndisable-model-invocation: true",
                "SHIP $0",
            ),
        ),
        (".claude/skills/bare/SKILL.md", "No front matter."),
        (
            ".claude/agents/editor.md",
            &skill("skills: style, absent\ntools: read", "Edit."),
        ),
    ];
    let lead = [
        calls([spawn_as("editor", "JOB"), read("skill:ship")]),
        say("Done."),
        say("Shipped."),
    ];
    let site = begin(
        Cast::new().part("LEAD", lead).part("JOB", [say("Edited.")]),
        &files,
    )
    .await;
    site.run("LEAD").await;
    site.run("/ship today").await;

    holds(&site.seen("JOB")[0].system, &["PROJECT"]);
    let lead = site.seen("LEAD");
    assert!(!lead[0].system.contains("HIDDEN"));
    holds(&lead[1].results[1], &["Only the user"]);
    holds(&lead[2].news, &["SHIP today"]);
    let problems = site.session.user().roles().await.unwrap().problems;
    let codes: Vec<_> = problems
        .iter()
        .filter_map(|problem| problem.message.code())
        .collect();
    assert_eq!(
        codes,
        ["project-skill-no-description", "role-unknown-skill"]
    );
}

#[tokio::test]
async fn a_command_is_expanded_and_its_command_lines_are_the_leads_own() {
    let body =
        "Fix $ARGUMENTS.\nFiles: !`echo \"$1\" > made.txt; cat made.txt`!\nGit: !`touch .git/x`";
    let command = skill(
        "description: Fixes: things\nargument-hint: [id] [note]",
        body,
    );
    let site = begin(
        echo(),
        &[(".claude/commands/dev/fix.md", &command), (".git/HEAD", "")],
    )
    .await;
    let typed = "／Fix 412 '$(touch escaped)'";
    assert_eq!(slash::recognize(&site.session, typed).await.unwrap(), None);
    assert!(
        slash::recognize(&site.session, "/fax")
            .await
            .unwrap()
            .is_some()
    );
    site.run(typed).await;

    let task = &site.provider.log()[0].task;
    holds(
        task,
        &[
            "Fix 412 '$(touch escaped)'.\nFiles: $(touch escaped)!\nGit: [The command",
            "Read-only",
        ],
    );
    assert!(!site.at("escaped").exists());
    site.session.undo(None).await.unwrap();
    assert!(!site.at("made.txt").exists());
    let commands = site.session.commands().await.unwrap();
    let fix = commands
        .iter()
        .find(|command| command.name == "dev:fix")
        .unwrap();
    assert_eq!(
        [&fix.description, &fix.argument_hint],
        ["Fixes: things", "[id] [note]"]
    );
}

#[tokio::test]
async fn a_command_line_does_not_run_for_a_lead_without_a_shell() {
    let files = [
        (".claude/commands/go.md", "!`touch made`"),
        (
            ".claude/agents/boss.md",
            &*skill("lead: true\ntools: read", "Read."),
        ),
    ];
    let site = begin(echo(), &files).await;
    site.run("/go").await;
    holds(&site.provider.log()[0].task, &["your role has no shell"]);
    assert!(!site.at("made").exists());
}

#[tokio::test]
async fn a_command_line_that_was_cancelled_or_interrupted_is_not_run_again() {
    for is_cancelled in [true, false] {
        let files = [(
            ".claude/commands/go.md",
            "!`echo ran >> log; sleep 600` !`touch second`",
        )];
        let mut site = begin(echo(), &files).await;
        site.session.send("/go").await.unwrap();
        eventually(async || site.read("log").filter(|log| !log.is_empty())).await;
        if is_cancelled {
            site.session.cancel().await.unwrap();
        } else {
            site.restart().await;
        }
        site.run("Hello").await;

        assert_eq!(
            (site.read("log").unwrap().as_str(), site.read("second")),
            ("ran\n", None)
        );
        let told = if is_cancelled {
            "cancelled"
        } else {
            "outcome is unknown"
        };
        holds(&site.provider.log()[0].raw, &[told]);
    }
}

#[tokio::test]
async fn a_role_may_start_only_the_roles_that_it_names() {
    let boss = skill(
        "lead: true\ncategory: management\ntools: Read, Agent(Explore, reviewer)\ndisallowedTools: Agent(reviewer)",
        "Lead.",
    );
    let tries = [
        spawn_as("Explore", "JOB"),
        spawn("JOB"),
        spawn_as("reviewer", "JOB"),
    ];
    let cast = Cast::new()
        .part("LEAD", [calls(tries), say("Done.")])
        .part("JOB", [say("Found.")]);
    let site = begin(cast, &[(".claude/agents/boss.md", &boss)]).await;
    site.run("LEAD").await;

    let last = site.seen("LEAD").pop().unwrap();
    holds(&last.results[0], &["Found."]);
    assert_eq!(
        last.results[1..],
        ["Your sub-agents may have only these roles: explorer."; 2]
    );
    assert!(last.system.contains("- explorer") && !last.system.contains("- worker"));
}

#[tokio::test]
async fn a_command_that_cannot_be_used_is_refused_with_the_cause() {
    let files = [
        (".claude/commands/empty.md", "\n"),
        (".claude/commands/open.md", "---\nGo."),
    ];
    let site = begin(echo(), &files).await;
    for (typed, cause) in [("/empty", "no text"), ("/open", "no closing")] {
        holds(
            &site.session.send(typed).await.unwrap_err().to_string(),
            &[typed, cause],
        );
    }
}
