//! Sub-agents in parallel: the lead starts three in one reply, and waits for them all.

mod support;

use depute::{BuiltIn, Role, core::message::Reply};
use serde_json::json;
use support::{call, say};

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    let translator =
        Role::new("translator", "Translates a greeting.", "You translate.").tools(["write"]);
    let runtime = support::builder(script)
        .built_in([BuiltIn::Delegation, BuiltIn::WriteFiles])
        .role(translator)
        .build()
        .await?;

    let session = runtime.local(folder.path())?.new_session();
    println!(
        "{}",
        session.ask("Greet in three languages").await?.join("\n")
    );
    for run in session.overview().await?.runs {
        println!("{} ({}) {}", run.agent_id, run.role, run.status);
    }
    assert_eq!(
        std::fs::read_to_string(folder.path().join("zh.txt"))?,
        "你好"
    );
    Ok(())
}

fn script(system: &str, news: &str) -> Reply {
    let greetings = [
        ("zh.txt", "你好"),
        ("fr.txt", "Bonjour"),
        ("de.txt", "Hallo"),
    ];
    match greetings
        .iter()
        .find(|(file, _)| news == format!("Write {file}"))
    {
        Some((file, greeting)) => call([("write", json!({ "path": file, "content": greeting }))]),
        None if system.starts_with("You translate") => say("Written."),
        None if news.contains("Merged") => say("All three are merged."),
        None => call(greetings.map(|(file, _)| {
            (
                "subagent",
                json!({ "role": "translator", "task": format!("Write {file}") }),
            )
        })),
    }
}
