//! What a program that embeds the runtime gets, and does not get.

use std::{collections::BTreeMap, fs};

use depute::{
    Builder, BuiltIn, Config, Runtime, ToolContext,
    core::{message::Thinking, settings::Reviewer},
};
use depute_testkit::script::*;

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Lookup {
    order: u32,
}

#[derive(Debug, PartialEq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
struct Order {
    number: u32,
    shipped: bool,
}

async fn status(Lookup { order }: Lookup, _: ToolContext) -> Result<Order, String> {
    Ok(Order {
        number: order,
        shipped: true,
    })
}

/// A builder that has been told nothing but how to reach the model.
fn embedded(provider: &Provider) -> Builder {
    let mut config = Config::default();
    config.model = Some("openai/scripted".into());
    config.env.insert("OPENAI_BASE_URL".into(), provider.url());
    config.env.insert("OPENAI_API_KEY".into(), "key".into());
    Runtime::builder().config(config)
}

#[tokio::test]
async fn an_embedded_runtime_has_only_what_it_is_given_and_leaves_nothing_behind() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("AGENTS.md"), "PRIVATE RULE").unwrap();
    fs::create_dir_all(folder.path().join(".claude/agents")).unwrap();
    let role = "---\nname: boss\ndescription: x\nlead: true\n---\nPRIVATE ROLE";
    fs::write(folder.path().join(".claude/agents/boss.md"), role).unwrap();
    let tries = [
        call("status", json!({ "order": 7 })),
        shell("touch made"),
        write("made", "x"),
        read("AGENTS.md"),
    ];
    let provider = Provider::cast(Cast::new().part("", [calls(tries), say("Shipped.")])).await;
    let runtime = embedded(&provider)
        .tool(depute::tool("status", "Look up an order.", status).read_only())
        .build()
        .await
        .unwrap();
    let session = runtime.local(folder.path()).unwrap().new_session();
    session.ask("Where is order 7?").await.unwrap();

    let last = provider.log().pop().unwrap();
    assert_eq!(last.tools, ["status"]);
    assert_eq!(last.results[0], r#"{"number":7,"shipped":true}"#);
    assert!(
        !last.raw.contains("PRIVATE") && !last.system.contains("sub-agent"),
        "{}",
        last.raw
    );
    assert!(!folder.path().join("made").exists());

    let home = runtime.config().home.clone();
    holds(&runtime.database(), &["in memory"]);
    assert!(home.exists() && !home.join("depute.db").exists());
    runtime.shutdown().await;
    drop((session, runtime));
    eventually(async || (!home.exists()).then_some(())).await;
}

#[tokio::test]
async fn sub_agents_work_in_stages_with_the_data_in_memory_and_only_the_chosen_groups() {
    let cast = Cast::new()
        .part("LEAD", [calls([spawn("JOB")]), say("Done.")])
        .part("JOB", [calls([write("a.txt", "1")]), say("Written.")]);
    let provider = Provider::cast(cast).await;
    let builder = embedded(&provider).built_in([BuiltIn::Delegation, BuiltIn::WriteFiles]);
    let session = builder.build().await.unwrap().new_session().unwrap();
    session.ask("LEAD").await.unwrap();

    assert_eq!(
        provider.seen("LEAD")[0].tools,
        [
            "write", "edit", "subagent", "goal", "delegate", "review", "steer"
        ]
    );
    let merged = session.user().workspace().join("a.txt");
    assert_eq!(fs::read_to_string(merged).unwrap(), "1");
}

#[tokio::test]
async fn a_tool_s_text_is_not_quoted_and_a_value_that_is_no_json_is_a_failed_call() {
    let both = ["text", "odd"].map(|name| call(name, json!({ "order": 1 })));
    let provider = Provider::cast(Cast::new().part("", [calls(both), say("Done.")])).await;
    let text = |_: Lookup, _| async { Ok::<_, String>("a \"b\"\nc") };
    let odd = |_: Lookup, _| async { Ok::<_, String>(BTreeMap::from([((1, 2), 3)])) };
    let builder = embedded(&provider)
        .tool(depute::tool("text", "", text))
        .tool(depute::tool("odd", "", odd));
    let session = builder.build().await.unwrap().new_session().unwrap();
    session.ask("Go").await.unwrap();

    let results = provider.log().pop().unwrap().results.clone();
    assert_eq!(results[0], "a \"b\"\nc");
    holds(&results[1], &["cannot be written as JSON"]);
}

#[tokio::test]
async fn settings_are_changed_by_their_fields_and_checked_like_any_others() {
    let provider = Provider::cast(Cast::new()).await;
    let builder = embedded(&provider).settings(|settings| settings.review = Reviewer::User);
    let user = builder.build().await.unwrap().local(".").unwrap();
    let edited = user.edit_settings(|settings| {
        settings.llm_max_concurrent = 9;
        settings.thinking_mode = Thinking::High;
    });
    let edited = edited.await.unwrap();
    assert_eq!(edited.review, Reviewer::User);
    assert_eq!(edited.llm_max_concurrent, 9);
    assert_eq!(edited.thinking_mode, Thinking::High);

    let too_many = |settings: &mut depute::core::settings::Settings| {
        settings.llm_max_concurrent = usize::MAX;
        settings.thinking_mode = Thinking::Off;
    };
    let refusal = user.edit_settings(too_many).await.unwrap_err();
    holds(&refusal.to_string(), &["llm_max_concurrent"]);
    assert_eq!(user.settings().await.unwrap(), edited);
    assert!(
        embedded(&provider)
            .settings(too_many)
            .build()
            .await
            .is_err()
    );
}

#[tokio::test]
async fn a_typed_answer_is_the_final_reply_and_one_that_does_not_fit_is_corrected() {
    let turns = [
        calls([call("status", json!({ "order": 7 }))]).saying("Let me look: {}"),
        say(r#"{"number": "seven", "shipped": true}"#),
        say("Here it is:\n```json\n{\"number\": 7, \"shipped\": true}\n```"),
        say("[1] and [2]"),
        say("No."),
        say("[true]"),
    ];
    let provider = Provider::cast(Cast::new().part("", turns)).await;
    let builder = embedded(&provider).tool(depute::tool("status", "", status));
    let session = builder.build().await.unwrap().new_session().unwrap();

    let order: Order = session.ask_for("Where is order 7?").await.unwrap();
    assert_eq!((order.number, order.shipped), (7, true));
    let log = provider.log();
    holds(
        &log[0].task,
        &["Where is order 7?", r#""shipped":{"type":"boolean"}"#],
    );
    holds(&log[2].news, &["number: invalid type"]);

    let error = session.ask_for::<Vec<u32>>("List them.").await.unwrap_err();
    assert_eq!(error.text().code(), Some("session-answer-unfit"));
    holds(&error.to_string(), &["[0]: invalid type: boolean"]);
    assert_eq!(provider.log().len(), 6);
}
