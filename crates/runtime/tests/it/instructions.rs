//! What agents are told of the project: instruction files, and the state of the checkout and the sandbox.

use std::{os::unix::fs::symlink, process::Command};

use depute_testkit::script::*;

use crate::site::*;

fn git(site: &Site, script: &str) {
    let mut shell = Command::new("sh");
    shell.args(["-ec", script]).current_dir(site.at(""));
    let output = shell
        .env("GIT_CONFIG_GLOBAL", "/dev/null")
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
}

/// The words in capitals that stand for each file's text, in the order that they appear.
fn marks(text: &str) -> Vec<&str> {
    let words = text.split(|c: char| !c.is_ascii_alphabetic() && c != '_');
    words
        .filter_map(|word| word.strip_prefix("MARK_"))
        .collect()
}

async fn system_message_in(site: &Site, folder: &str) -> String {
    let session = site.runtime.local(site.at(folder)).unwrap().new_session();
    session.ask("LEAD").await.unwrap();
    site.provider.log().pop().unwrap().system.clone()
}

fn done() -> Cast {
    Cast::new().part_fn("", |_| say("Done."))
}

#[tokio::test]
async fn the_users_file_comes_first_and_then_each_folder_from_the_top_of_the_checkout() {
    let files = [
        ("../user/.claude/CLAUDE.md", "MARK_USER @style.md"),
        ("../user/.claude/style.md", "MARK_STYLE"),
        ("../user/.codex/AGENTS.md", "MARK_CODEX"),
        ("../AGENTS.md", "MARK_ABOVE_THE_CHECKOUT"),
        ("AGENTS.md", "MARK_ROOT"),
        ("CLAUDE.md", "MARK_PASSED_OVER"),
        ("docs/说明.md", "MARK_IMPORT @../packages/web/CLAUDE.md"),
        (
            "packages/web/CLAUDE.md",
            "\u{feff}MARK_WEB\r\n@../../docs/说明.md `@../other/AGENTS.md`",
        ),
        ("packages/web/.claude/rules/deep/style.md", "MARK_RULE"),
        ("packages/web/CLAUDE.local.md", "MARK_LOCAL"),
        ("packages/other/AGENTS.md", "MARK_OTHER"),
    ];
    let site = begin(done(), &files).await;
    git(&site, "git init -q");
    let expected = ["USER", "STYLE", "ROOT", "WEB", "IMPORT", "RULE", "LOCAL"];
    assert_eq!(
        marks(&system_message_in(&site, "packages/web").await),
        expected
    );

    site.write("../home/AGENTS.md", "MARK_DATA");
    assert_eq!(marks(&system_message_in(&site, "").await), ["DATA", "ROOT"]);
    let files = site.session.user().project_files().await.unwrap();
    let passed_over: Vec<_> = files.notes.iter().map(|note| note.file.as_str()).collect();
    assert_eq!(
        passed_over,
        ["~/.claude/CLAUDE.md", "~/.codex/AGENTS.md", "CLAUDE.md"]
    );
    assert!(
        files
            .later_instructions
            .contains(&"packages/other/AGENTS.md".to_owned())
    );
}

#[tokio::test]
async fn a_servers_users_get_the_operators_file_and_nothing_else_of_the_machine() {
    let files = [
        ("../home/AGENTS.md", "MARK_OPERATOR"),
        ("../user/.claude/rules/a.md", "MARK_ACCOUNT"),
        (
            "../user/.claude/skills/a/SKILL.md",
            "---\ndescription: MARK_SKILL\n---",
        ),
        ("AGENTS.md", "MARK_CHECKOUT"),
        ("ann/AGENTS.md", "MARK_OWN @../AGENTS.md"),
    ];
    let site = begin_with(Provider::cast(done()).await, &files, |builder| {
        builder.serving()
    })
    .await;
    git(&site, "git init -q -b private-branch");
    let system = system_message_in(&site, "ann").await;
    assert_eq!(marks(&system), ["OPERATOR", "OWN"]);
    assert!(!system.contains("private-branch"));
}

#[tokio::test]
async fn no_import_leads_to_what_the_agent_could_not_read() {
    let files = [
        ("../secret.md", "MARK_SECRET"),
        ("../home/notes.md", "MARK_DATA"),
        ("../user/.claude/.credentials.json", "MARK_TOKEN"),
        ("../user/.claude/other.md", "MARK_PERSONAL"),
        (
            "../user/.claude/CLAUDE.md",
            "@.credentials.json @~/../secret.md",
        ),
    ];
    let site = begin(done(), &files).await;
    symlink("../secret.md", site.at("link.md")).unwrap();
    let absolute = site.at("../secret.md").display().to_string();
    let imports = format!(
        "MARK_OWN @../secret.md @{absolute} @link.md @../home/notes.md @~/.claude/other.md @ann"
    );
    site.write("CLAUDE.md", imports);
    let system = system_message_in(&site, "").await;
    assert_eq!(marks(&system), ["OWN"]);
    holds(&system, &["Tell the user", "@../secret.md is not imported"]);
    assert_eq!(site.session.user().roles().await.unwrap().problems.len(), 7);
}

#[tokio::test]
async fn a_subfolders_file_is_appended_once_for_each_agent_that_works_there() {
    let files = [
        ("api/AGENTS.md", "MARK_API"),
        ("api/db/CLAUDE.md", "MARK_DB"),
        ("api/db/schema.sql", "x"),
        ("web/AGENTS.md", "MARK_WEB"),
        ("node_modules/left/AGENTS.md", "MARK_PACKAGE"),
        ("node_modules/left/index.js", "x"),
        (
            ".claude/rules/go.md",
            "---\npaths: \"cmd/**/*.{go,mod}\"\n---\nMARK_GO",
        ),
    ];
    let lead = [
        calls([
            read("api/db/schema.sql"),
            read("node_modules/left/index.js"),
        ]),
        calls([write("api/new.txt", "1"), write("cmd/notes.txt", "1")]),
        calls([write("cmd/tool/main.go", "1"), shell("cd web && ls")]),
        calls([spawn("JOB")]),
        say("Done."),
    ];
    let job = [
        calls([call("glob", json!({ "pattern": "*.txt", "path": "api" }))]),
        say("Seen."),
    ];
    let site = begin(Cast::new().part("LEAD", lead).part("JOB", job), &files).await;
    site.run("LEAD").await;

    let requests = site.seen("LEAD");
    let told: Vec<_> = requests
        .iter()
        .map(|asked| marks(&asked.raw.replace("\\n", " ")).join(" "))
        .collect();
    assert_eq!(
        told,
        ["", "API DB", "API DB", "API DB GO WEB", "API DB GO WEB"]
    );
    assert!(
        requests
            .iter()
            .all(|asked| asked.system == requests[0].system)
    );
    assert_eq!(marks(&site.seen("JOB")[1].news), ["API"]);
}

#[tokio::test]
async fn a_lead_is_told_the_branch_and_what_is_uncommitted_and_no_filter_runs_for_that() {
    let site = begin(
        done(),
        &[("a.txt", "1"), (".gitattributes", "* filter=spy")],
    )
    .await;
    git(
        &site,
        "git init -q -b 修复; git add .; git -c user.name=a -c user.email=a@example.com commit -qm first
         git config filter.spy.clean 'touch ran; cat'; git config filter.spy.required true; echo -n 2 > a.txt",
    );
    let system = system_message_in(&site, "").await;
    holds(
        &system,
        &[
            "Git branch: 修复",
            " M a.txt",
            "no network",
            "Reviews: yours",
        ],
    );
    assert!(!site.at("ran").exists());
}

#[tokio::test]
async fn a_lead_is_not_reminded_of_work_that_only_the_user_can_accept() {
    let lead = [
        calls(assign("job", "JOB")),
        say("Started."),
        say("It is ready."),
    ];
    let job = [calls([write("a.txt", "1")]), say("Written.")];
    let site = begin(Cast::new().part("LEAD", lead).part("JOB", job), &[]).await;
    site.set(json!({ "review": "user" })).await;
    assert_eq!(site.run("LEAD").await.open_goals, 1);
    assert_eq!(site.seen("LEAD").len(), 3);
    holds(&site.seen("LEAD")[0].system, &["only the user merges"]);
}

#[tokio::test]
async fn an_added_folder_can_be_read_by_tools_and_commands_and_not_changed() {
    let shared = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let [inside, outside] =
        ["docs/a.md", "b.md"].map(|name| shared.path().join(name).display().to_string());
    std::fs::create_dir(shared.path().join("docs")).unwrap();
    std::fs::write(&inside, "MARK_SHARED\n")
        .and(std::fs::write(&outside, "MARK_SECRET"))
        .unwrap();
    symlink(&outside, shared.path().join("docs/link.md")).unwrap();
    let folder = inside.trim_end_matches("/a.md");
    let tries = [
        read(&inside),
        call("grep", json!({ "pattern": "MARK", "path": folder })),
        shell(&format!("cat {folder}/*; echo x > {inside}")),
        read(&format!("{folder}/link.md")),
        read(&format!("{folder}/../b.md")),
        write(&inside, "x"),
    ];
    let config = format!("sandbox.readable = [{folder:?}]");
    let files = [
        ("config.toml", config.as_str()),
        // Commands would otherwise see the checkout that these tests run in.
        (".git/HEAD", ""),
        ("AGENTS.md", &format!("@{inside}")),
    ];
    let site = begin(Cast::new().part("", [calls(tries), say("Done.")]), &files).await;
    site.run("Go").await;

    let last = site.provider.log().pop().unwrap();
    let seen: Vec<_> = last
        .results
        .iter()
        .map(|result| marks(result).concat())
        .collect();
    assert_eq!(seen, ["SHARED", "SHARED", "SHARED", "", "", ""]);
    holds(
        &last.system,
        &[&format!("Also readable: {folder}"), "MARK_SHARED"],
    );
    assert_eq!(std::fs::read_to_string(&inside).unwrap(), "MARK_SHARED\n");
}
