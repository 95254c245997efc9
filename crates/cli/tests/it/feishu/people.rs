//! Who is who.

use super::*;

#[tokio::test]
async fn a_group_is_a_tenant_of_its_own_that_names_speakers_and_overhears() {
    let history = calls([call("chat_history", json!({}))]);
    let cast = Cast::new()
        .part("PRIVATE", [say("noted")])
        .part("what", [history, say("at noon")]);
    let (office, _node) = Office::open(cast, "").await;
    let private = office.say(B, DM_B, "PRIVATE").await;
    office.shown(DM_B, "noted").await;
    office.say(A, GROUP, "lunch is at noon").await;
    let mut other = office.feishu.event(
        A,
        GROUP,
        "text",
        &json!({ "text": "@_user_1 are you coming" }),
    );
    other["event"]["message"]["mentions"][0] =
        json!({ "key": "@_user_1", "id": { "open_id": B }, "name": "乙" });
    office.feishu.deliver(&other).await;
    let mut question = office.feishu.event(
        B,
        GROUP,
        "text",
        &json!({ "text": "@_user_1 what did I miss" }),
    );
    question["event"]["message"]["parent_id"] = id_of(&private).into();
    office.feishu.deliver(&question).await;

    assert_eq!(
        office.shown(GROUP, "at noon").await.parent.as_deref(),
        Some(id_of(&question))
    );
    assert_eq!(office.texts(GROUP).len(), 1);
    let asked = &office.site.provider.seen("what")[1];
    holds(&asked.task, &["乙"]);
    holds(
        &asked.results[0],
        &["甲", "lunch is at noon", "@乙 are you coming"],
    );
    assert!(!asked.raw.contains("PRIVATE"));
}

#[tokio::test]
async fn an_outsider_is_turned_away() {
    let (office, _node) = Office::open(echo(), "").await;
    let mut event = office
        .feishu
        .event(B, DM_B, "text", &json!({ "text": "hello" }));
    event["event"]["sender"]["tenant_key"] = "elsewhere".into();
    office.feishu.deliver(&event).await;
    office.shown(DM_B, "Ask its operator to allow ou_b").await;
    assert_eq!(office.site.ok(&["user", "list"]).await, "");
}

#[tokio::test]
async fn a_list_restricts_and_a_link_shares_a_user_with_http_until_it_is_undone() {
    let (office, node) = Office::open(echo(), "[feishu]\nallow = ['ou_a']").await;
    office.ask(B, DM_B, "one", "You have no access").await;
    office
        .ask(B, GROUP, "@_user_1 one", "You have no access")
        .await;
    office.ask(A, DM_A, "two", "heard two").await;

    let token = office.site.ok(&["user", "add", "bee"]).await;
    holds(
        &office
            .site
            .run(&["user", "link", "bee", "b@example.com"])
            .await
            .stderr,
        &["is not an open id"],
    );
    office.site.ok(&["user", "link", "bee", B]).await;
    office.ask(B, DM_B, "three", "heard three").await;
    node.at_rest(&token, "feishu-oc_b").await;
    node.post(&token, "feishu-oc_b", "over-http").await.unwrap();
    office.shown(DM_B, "heard over-http").await;

    office
        .site
        .ok(&["delete", "feishu-oc_b", "--user", "bee"])
        .await;
    office.ask(B, DM_B, "afresh", "heard afresh").await;
    node.at_rest(&token, "feishu-oc_b").await;
    office.site.ok(&["user", "unlink", B]).await;
    node.post(&token, "feishu-oc_b", "private").await.unwrap();
    office.site.until_asked("afresh", 2).await;
    node.at_rest(&token, "feishu-oc_b").await;
    office.say(B, DM_B, "four").await;
    eventually(async || (office.texts(DM_B).len() >= 5).then_some(())).await;
    holds(&office.texts(DM_B)[4], &["You have no access"]);
}

#[tokio::test]
async fn a_link_does_not_pass_to_a_namesake_with_the_same_workspace() {
    let (office, _node) = Office::open(echo(), "[feishu]\nallow = []").await;
    let add = ["user", "add", "bee", "--workspace", "."];
    for command in [
        &add[..],
        &["user", "link", "bee", B],
        &["user", "remove", "bee"],
        &add,
    ] {
        office.site.ok(command).await;
    }
    office.ask(B, DM_B, "hello", "You have no access").await;
}
