//! What each user has of an MCP server, and what their agents are told of it.

use std::time::Duration;

use depute::{Builder, Role, User};
use depute_testkit::Provider;
use serde_json::Value;

use crate::{mcp::has_ended, script::*, site::*};

const SERVER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/mcp_notes.py");

fn notes(more: &str) -> String {
    format!("[mcpServers.notes]\ncommand = 'python3'\nenv.NOTES = '${{DEPUTE_USER_DIR}}'\n{more}\n")
}

/// The lead calls the tool that its message names, with the JSON that follows, and answers with the result.
fn relaying() -> Cast {
    Cast::new().part_fn("mcp__", |asked: &Asked| match asked.results.first() {
        Some(result) => say(result),
        None => {
            let (tool, arguments) = asked.task.lines().next().unwrap().split_once(' ').unwrap();
            calls([call(tool, serde_json::from_str(arguments).unwrap())])
        }
    })
}

async fn serve(config: &str) -> Site {
    let cast = relaying().part_fn("", |_| say("hello"));
    begin_with(
        Provider::cast(cast).await,
        &[("config.toml", config)],
        Builder::serving,
    )
    .await
}

async fn serve_notes(more: &str) -> Site {
    serve(&notes(&format!("args = [{SERVER:?}]\n{more}"))).await
}

async fn add(site: &Site, name: &str) -> User {
    site.runtime.add_user(name, None).await.unwrap();
    site.runtime.user(name).await.unwrap()
}

async fn use_tool(user: &User, tool: &str, arguments: Value) -> String {
    user.new_session()
        .ask(format!("{tool} {arguments}"))
        .await
        .unwrap()
        .concat()
}

/// What the server held before the call.
async fn swap(user: &User, arguments: Value) -> Value {
    let result = use_tool(user, "mcp__notes__swap", arguments).await;
    serde_json::from_str(
        result
            .strip_prefix("Swapped.\n")
            .unwrap_or_else(|| panic!("{result}")),
    )
    .unwrap()
}

async fn until_ended(found: &Value) {
    eventually(async || has_ended(&found["pid"].to_string()).then_some(())).await;
}

#[tokio::test]
async fn each_user_has_their_own_process_files_and_listing() {
    let site = serve_notes("").await;
    let ann = add(&site, "ann").await;
    let bob = add(&site, "bob").await;
    let first = swap(&ann, json!({ "note": "ann's secret" })).await;
    let first_request = async |user: &User| {
        user.new_session().ask("hi").await.unwrap();
        site.provider.log().pop().unwrap().asked.raw
    };
    eventually(async || {
        first_request(&ann)
            .await
            .contains("Holds <ann's secret>")
            .then_some(())
    })
    .await;
    holds(&first_request(&bob).await, &["Holds <>"]);

    let bobs = swap(&bob, json!({ "note": "other" })).await;
    assert_eq!((&bobs["note"], &bobs["disk"]), (&json!(""), &json!([])));
    let again = swap(&ann, json!({ "note": "" })).await;
    assert_eq!(
        (&again["note"], &again["pid"]),
        (&json!("ann's secret"), &first["pid"])
    );
    site.runtime.shutdown().await;
    until_ended(&bobs).await;
}

#[tokio::test]
async fn an_idle_server_is_stopped_and_comes_back_to_its_files() {
    let site = serve_notes("idle_timeout_s = 1").await;
    let ann = add(&site, "ann").await;
    until_ended(&swap(&ann, json!({ "note": "kept" })).await).await;
    let again = swap(&ann, json!({ "note": "" })).await;
    assert_eq!(
        (&again["note"], &again["disk"]),
        (&json!(""), &json!(vec!["kept"; 4]))
    );
}

#[tokio::test]
async fn removing_a_user_ends_their_server_and_leaves_nothing_for_a_namesake() {
    let site = serve_notes("").await;
    let first = swap(&add(&site, "ann").await, json!({ "note": "secret" })).await;
    let anns_folders = || {
        let folders = std::fs::read_dir(site.runtime.config().home.join("mcp"))
            .unwrap()
            .flatten();
        folders
            .filter(|folder| folder.file_name().to_string_lossy().starts_with("ann-"))
            .count()
    };
    assert_eq!(anns_folders(), 1);
    site.runtime.remove_user("ann").await.unwrap();
    assert_eq!(anns_folders(), 0);
    let namesakes = swap(&add(&site, "ann").await, json!({ "note": "" })).await;
    assert_eq!(
        (&namesakes["note"], &namesakes["disk"]),
        (&json!(""), &json!([]))
    );
    until_ended(&first).await;
}

#[tokio::test]
async fn users_share_a_server_only_when_the_operator_says_so() {
    let site = serve_notes("shared = true").await;
    let ann = add(&site, "ann").await;
    let bob = add(&site, "bob").await;
    assert_eq!(
        swap(&ann, json!({})).await["pid"],
        swap(&bob, json!({})).await["pid"]
    );

    let site = serve_notes("env.MEMORY_FILE_PATH = '/srv/memory.jsonl'").await;
    holds(
        &site.runtime.mcp_servers()[0].tools.clone().unwrap_err(),
        &["one file for all users", "shared = true"],
    );
}

#[tokio::test]
async fn arguments_are_converted_and_the_handshake_names_a_revision_that_has_one() {
    let site = serve_notes("").await;
    let found = swap(
        &add(&site, "ann").await,
        json!({ "note": "12", "count": "12" }),
    )
    .await;
    assert_eq!(found["given"], json!({ "note": "12", "count": 12 }));
    assert_eq!(found["revision"], "2025-11-25");
}

#[tokio::test]
async fn instructions_reach_only_the_agents_that_have_the_servers_tools() {
    let lead = [
        calls([spawn("PLAIN"), spawn_as("keeper", "KEEPER")]),
        say("ok"),
    ];
    let cast = Cast::new()
        .part("LEAD", lead)
        .part("PLAIN", [say("-")])
        .part("KEEPER", [say("-")]);
    let config = notes(&format!("args = [{SERVER:?}]"));
    let role = Role::new("keeper", "", "").tools(["mcp__notes"]);
    let site = begin_with(
        Provider::cast(cast).await,
        &[("config.toml", &config)],
        |builder| builder.role(role),
    )
    .await;
    site.run("LEAD").await;
    let is_told = |agent| {
        site.seen(agent)[0]
            .system
            .contains("Swap before you answer.")
    };
    assert_eq!(
        ["LEAD", "KEEPER", "PLAIN"].map(is_told),
        [true, true, false]
    );
}

#[tokio::test]
async fn a_session_waits_for_a_server_that_is_slow_to_start_and_can_be_cancelled_meanwhile() {
    let folder = tempfile::tempdir().unwrap();
    let gate = folder.path().join("gate");
    let config = notes(&format!("args = [{SERVER:?}, {gate:?}]"));
    let let_time_pass = async {
        eventually(async || gate.with_extension("begun").exists().then_some(())).await;
        tokio::time::pause();
        tokio::time::advance(Duration::from_secs(15)).await;
        tokio::time::resume();
    };
    let (site, ()) = tokio::join!(serve(&config), let_time_pass);
    assert!(site.runtime.mcp_servers()[0].is_starting);

    let receipt = site.session.send("hi").await.unwrap();
    let cancelled = site.session.user().new_session();
    cancelled.send("never mind").await.unwrap();
    soon(cancelled.wait(&cancelled.cancel().await.unwrap()))
        .await
        .unwrap();
    assert!(site.provider.log().is_empty());
    std::fs::write(&gate, "").unwrap();
    soon(site.session.wait(&receipt)).await.unwrap();
    assert!(
        site.seen("hi")[0]
            .tools
            .contains(&"mcp__notes__swap".into())
    );
}

#[tokio::test]
async fn a_start_that_outlasts_its_timeout_goes_on_and_a_broken_first_install_is_cleared() {
    let folder = tempfile::tempdir().unwrap();
    let gate = folder.path().join("gate");
    // Like npx, it cannot go on from an install that was cut short.
    let launcher = r#"mkdir -p ~/.npm; mkdir ~/.npm/_npx || exit; echo >> "$1.starts"; [ -e "$1.retry" ] || exit; exec python3 "$0" "$1""#;
    let config = notes(&format!(
        "args = ['-c', '{launcher}', {SERVER:?}, {gate:?}]\nstartup_timeout_s = 1"
    ));
    let config = config.replacen("python3", "sh", 1);
    let mut site = serve(&config).await;
    std::fs::write(gate.with_extension("retry"), "").unwrap();
    site.restart_with(Builder::serving).await;
    holds(
        &site.runtime.mcp_servers()[0].tools.clone().unwrap_err(),
        &["did not start in 1 s"],
    );

    std::fs::write(&gate, "").unwrap();
    eventually(async || {
        site.session.ask("hi").await.unwrap();
        site.provider
            .log()
            .pop()?
            .tools
            .contains(&"mcp__notes__swap".into())
            .then_some(())
    })
    .await;
    assert_eq!(
        std::fs::read_to_string(gate.with_extension("starts")).unwrap(),
        "\n\n"
    );
}

#[tokio::test]
#[ignore = "needs the reference memory server"]
async fn one_installed_copy_of_the_reference_memory_server_keeps_users_apart() {
    let server = std::env::var("MCP_MEMORY_SERVER").expect("mcp-check/run sets this");
    let site = serve(&format!(
        "mcpServers.memory = {{ command = 'node', args = [{server:?}] }}"
    ))
    .await;
    let ann = add(&site, "ann").await;
    let bob = add(&site, "bob").await;
    let entities = json!([{ "name": "secret", "entityType": "note", "observations": "likes tea" }]);
    use_tool(
        &ann,
        "mcp__memory__create_entities",
        json!({ "entities": entities.to_string() }),
    )
    .await;
    let graph = async |user| use_tool(user, "mcp__memory__read_graph", json!({})).await;
    assert_eq!(graph(&ann).await.matches("likes tea").count(), 1);
    assert_eq!(
        serde_json::from_str::<Value>(&graph(&bob).await).unwrap()["entities"],
        json!([])
    );
}
