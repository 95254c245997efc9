//! The settings card.

use super::*;

const SHARED: &str = "Shared model calls at once";

async fn model_tab(office: &Office, chat: &str) -> Sent {
    let card = office
        .ask(A, chat, "@_user_1 /settings", "Reset the sandbox")
        .await;
    office.click(A, &card, "Model", json!({})).await;
    office.now(&card)
}

/// A select's chosen value, and all its values.
fn choices(card: &Sent, label: &str) -> (String, String) {
    let select = card.control(label).unwrap();
    let values: Vec<_> = select["options"]
        .as_array()
        .unwrap()
        .iter()
        .map(|option| option["value"].as_str().unwrap())
        .collect();
    (
        select["initial_option"].as_str().unwrap().into(),
        values.join(" "),
    )
}

#[tokio::test]
async fn the_card_has_four_tabs_in_both_languages_and_shows_stored_values() {
    let (office, _node) = Office::open(echo(), "").await;
    let card = office.ask(A, DM_A, "/settings", "Context mode").await;
    holds(&card.text(), &["Language", "Sandbox", "Reset the sandbox"]);
    assert_eq!(
        office
            .click(A, &card, "Language", json!({ "option": "zh" }))
            .await,
        "已保存。"
    );
    office.click(A, &card, "模型", json!({})).await;
    let model = office.now(&card);
    holds(
        &model.text(),
        &["个人模型", "最大上下文", "思考模式", "不限"],
    );
    assert_eq!(
        choices(&model, "公共 LLM 并发"),
        ("5".into(), "1 2 3 5 8 10 0".into())
    );
    assert_eq!(
        choices(&model, "个人 LLM 并发"),
        ("3".into(), "1 2 3 5 8 10 0".into())
    );
    office
        .click(A, &card, "个人 LLM 并发", json!({ "option": "0" }))
        .await;
    assert_eq!(choices(&office.now(&card), "个人 LLM 并发").0, "0");
    assert_eq!(
        office
            .setting("feishu-ou_a", "llm_max_concurrent_personal")
            .await,
        0
    );

    for number in 0..300 {
        let role = format!(
            "---\nname: z{number}\ndescription: <at id=all></at>{}\n---\nWork.",
            "长".repeat(500)
        );
        office
            .site
            .write(&format!("../home/agents/{number}.md"), role);
    }
    office.click(A, &card, "角色", json!({})).await;
    holds(
        &office.now(&card).text(),
        &["explorer", "工具：", "grep", "… +"],
    );
    office.ask(A, DM_A, "hello", "heard hello").await;
    office.at_rest().await;
    office.click(A, &card, "指标", json!({})).await;
    holds(
        &office.now(&card).text(),
        &[
            "0 / 5 · 0 个等待",
            "0 / ∞",
            "服务商并发上限",
            "429",
            "token\n120",
        ],
    );
}

#[tokio::test]
async fn a_value_set_elsewhere_and_a_ceiling_are_shown_truthfully() {
    let (office, _node) = Office::open(echo(), "ceilings.llm_max_concurrent = 4").await;
    office
        .say(A, DM_A, "/settings llm_max_concurrent_personal 7")
        .await;
    let card = model_tab(&office, DM_A).await;
    holds(
        &card.text(),
        &["Shared model calls at once (the operator allows 4)"],
    );
    assert_eq!(choices(&card, SHARED), ("4".into(), "1 2 3 4".into()));
    assert_eq!(
        choices(&card, "Personal model calls"),
        ("7".into(), "1 2 3 5 7 8 10 0".into())
    );
}

#[tokio::test]
async fn lowering_the_limit_on_the_card_lowers_the_peak_of_work_under_way() {
    let lowered = Gate::new();
    let fan_out = calls((0..5).map(|number| spawn(format!("WORKER {number}"))));
    let steps = [
        calls([call("glob", json!({ "pattern": "*" }))]).when(&lowered),
        say("done").after(Duration::from_millis(300)),
    ];
    let (office, _node) = Office::open(
        Cast::new()
            .part("WORKER", steps)
            .part("", [fan_out, say("all done")]),
        "",
    )
    .await;
    let card = model_tab(&office, DM_A).await;
    office.say(A, DM_A, "go").await;
    office.site.until_asked("WORKER", 5).await;
    assert_eq!(
        office
            .click(A, &card, SHARED, json!({ "option": "2" }))
            .await,
        "Saved."
    );
    office.click(A, &card, "Metrics", json!({})).await;
    holds(
        &office.now(&card).text(),
        &["5 / 2", "Sub-agents at work\n5"],
    );
    lowered.open();
    office.shown(DM_A, "all done").await;
    let peak = |step| {
        office
            .site
            .provider
            .peak_of(|asked| asked.task.contains("WORKER") && asked.step == step)
    };
    assert_eq!((peak(0), peak(1)), (5, 2));
}

#[tokio::test]
async fn only_the_owners_first_click_counts() {
    let (office, node) = Office::open(echo(), "").await;
    office
        .ask(
            B,
            GROUP,
            "@_user_1 /settings language zh",
            "Only the group's owner",
        )
        .await;
    assert!(
        office
            .ask(B, GROUP, "@_user_1 /settings", "`language` = en")
            .await
            .control("Model")
            .is_none()
    );
    let card = model_tab(&office, GROUP).await;
    assert!(!card.content.to_string().contains("api_key"));
    let limit = async || {
        office
            .setting("feishu-oc_group", "llm_max_concurrent")
            .await
    };
    let choose = async |person, option| {
        office
            .feishu
            .click(person, &card, SHARED, json!({ "option": option }))
            .await
    };
    assert_eq!(
        choose(B, "1").await["content"],
        "This card is someone else's."
    );
    assert_eq!(limit().await, 5);

    let (one, other) = tokio::join!(choose(A, "2"), choose(A, "2"));
    assert_eq!(
        [one, other]
            .iter()
            .filter(|toast| toast["type"] == "success")
            .count(),
        1
    );
    assert_eq!(limit().await, 2);
    office
        .click(A, &card, SHARED, json!({ "option": "8" }))
        .await;
    office.kill(node).await;
    let _node = office.node(&[]).await;
    assert_eq!(choose(A, "2").await["content"], "That is done already.");
    office.feishu.add_group(GROUP, &[(B, "乙"), (A, "甲")]);
    holds(
        &office
            .click(A, &card, SHARED, json!({ "option": "1" }))
            .await,
        &["Only the group's owner"],
    );
    assert_eq!(limit().await, 8);
}

#[tokio::test]
async fn a_personal_key_is_used_in_private_only_and_never_shown() {
    let (office, _node) = Office::open(echo(), "allow_private_urls = true").await;
    let card = model_tab(&office, DM_A).await;
    holds(&card.content.to_string(), &["\"input_type\":\"password\""]);
    let form = |model| json!({ "form_value": { "model": model, "base_url": office.site.provider.url(), "api_key": "own-key" } });
    holds(
        &office.click(A, &card, "Save", form("nonsense")).await,
        &["provider/model"],
    );
    assert_eq!(
        office.click(A, &card, "Save", form("openai/mine")).await,
        "Saved."
    );
    holds(&office.now(&card).text(), &["openai/mine", "••••"]);
    assert!(!format!("{}{}", office.now(&card).content, office.log()).contains("own-key"));
    office.ask(A, DM_A, "one", "heard one").await;
    office.ask(A, GROUP, "@_user_1 two", "heard two").await;
    office.click(A, &card, "Delete", json!({})).await;
    office.ask(A, DM_A, "three", "heard three").await;
    let keys: Vec<_> = office
        .site
        .provider
        .log()
        .iter()
        .map(|asked| asked.key.clone())
        .collect();
    assert_eq!(keys, ["own-key", "the-shared-key", "the-shared-key"]);
}

#[tokio::test]
async fn resetting_the_sandbox_stops_the_work() {
    let (office, _node) = Office::open(
        Cast::new()
            .part("WORKER", [never()])
            .part("", [calls([spawn("WORKER")])]),
        "",
    )
    .await;
    office.ask(A, DM_A, "go", "WORKER · worker · working").await;
    let card = office.ask(A, DM_A, "/settings", "Context mode").await;
    assert_eq!(
        office.click(A, &card, "Reset the sandbox", json!({})).await,
        "The sandbox is reset."
    );
    office.shown(DM_A, "WORKER · worker · cancelled").await;
}
