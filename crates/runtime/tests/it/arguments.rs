//! Arguments under the names that models know from Claude Code, and under names that no tool knows.

use depute::{ToolContext, tool};

use crate::{script::*, site::*};

#[tokio::test]
async fn claude_codes_arguments_are_taken_without_a_remark() {
    let steps = [
        (
            call(
                "write",
                json!({ "file_path": "a.py", "content": "x\nCat\ncat\n" }),
            ),
            "Created a.py (10 bytes).",
        ),
        (
            call(
                "edit",
                json!({ "file_path": "a.py", "old_string": "at", "new_string": "ow", "replace_all": true }),
            ),
            "Edited a.py in 2 places.",
        ),
        (
            call("read", json!({ "file_path": "a.py", "offset": 2 })),
            "2|Cow\n3|cow\n",
        ),
        (
            call(
                "grep",
                json!({ "pattern": "COW", "-i": "true", "-n": true, "-B": 1, "-A": 0, "type": "py", "output_mode": "content", "head_limit": 5 }),
            ),
            "a.py-1-x\na.py:2:Cow\na.py:3:cow\n",
        ),
        (
            call(
                "grep",
                json!({ "pattern": "x", "glob": "*.py", "output_mode": "files_with_matches" }),
            ),
            "a.py\n",
        ),
        (
            call(
                "shell",
                json!({ "command": r"printf '1%%\r\033[32mdone\033[0m'", "timeout": 60_000, "description": "Print" }),
            ),
            "done\n[exit code 0]",
        ),
    ];
    let start = call(
        "subagent",
        json!({ "prompt": "JOB", "subagent_type": "Explore", "description": "Look" }),
    );
    let lead = [
        calls(steps.iter().map(|(call, _)| call.clone())),
        calls([
            start,
            call("shell", json!({ "command": "sleep 100", "timeout": 1_000 })),
        ]),
        say("finished"),
    ];
    let site = begin(
        Cast::new().part("LEAD", lead).part("JOB", [say("seen")]),
        &[],
    )
    .await;
    site.run("LEAD").await;
    let lead = site.seen("LEAD");
    assert_eq!(lead[1].results, steps.map(|(_, result)| result));
    holds(&lead[2].results[1], &["timed out"]);
    assert!(!lead[2].raw.contains("no such argument"));
    assert!(!site.seen("JOB")[0].tools.contains(&"write".into()));
}

#[tokio::test]
async fn any_other_argument_is_named_once() {
    #[derive(serde::Deserialize, schemars::JsonSchema)]
    struct Order {
        #[serde(alias = "item")]
        sku: String,
    }
    let stock = tool("stock", "", async |Order { sku }, _: ToolContext| {
        Ok::<_, String>(sku)
    });
    let lead = [
        calls([
            call("stock", json!({ "item": "bolt", "colour": "red" })),
            call("grep", json!({ "pattern": "x", "-v": true })),
            call("read", json!({ "filename": "a" })),
            call(
                "subagent",
                json!({ "task": "JOB", "run_in_background": true }),
            ),
        ]),
        say("finished"),
    ];
    let provider = Provider::cast(Cast::new().part("LEAD", lead).part("JOB", [say("done")])).await;
    let site = begin_with(provider, &[], |builder| builder.tool(stock)).await;
    site.run("LEAD").await;
    let told = &site.seen("LEAD")[1];
    assert_eq!(
        told.results[0],
        "bolt\n[Ignored, because stock has no such argument: colour. It takes sku.]"
    );
    holds(&told.results[1], &["No matches.", "argument: -v."]);
    holds(
        &told.results[2],
        &["missing field `path`", "argument: filename."],
    );
    assert!(told.raw.contains("argument: run_in_background."));
    assert_eq!(told.raw.matches("no such argument").count(), 4);
}

#[tokio::test]
async fn instructions_in_a_legacy_encoding_reach_the_model() {
    let site = begin(Cast::new().part("LEAD", [say("finished")]), &[]).await;
    site.write(
        "AGENTS.md",
        b"R\xe9pondez en fran\xe7ais, s'il vous pla\xeet.\n",
    );
    site.run("LEAD").await;
    assert!(site.seen("LEAD")[0].raw.contains("Répondez en français"));
}

#[tokio::test]
async fn a_write_that_asks_to_append_replaces_nothing() {
    let append = call(
        "write",
        json!({ "path": "a", "content": "2", "append": true }),
    );
    let turns = [calls([read("a")]), calls([append]), say("Done.")];
    let site = begin(Cast::new().part("", turns), &[("a", "1")]).await;
    site.run("Go").await;
    assert_eq!(site.read("a").unwrap(), "1");
    holds(&site.provider.log()[2].results[0], &["cannot append"]);
}
