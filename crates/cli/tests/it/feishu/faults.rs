//! Feishu repeats, drops, refuses and falls silent.

use super::{conversation::words, *};

const ALWAYS: usize = usize::MAX;
const DONE: &str = "ledger:feishu-done";

#[tokio::test]
async fn a_message_delivered_twice_at_once_after_a_restart_and_hours_later_runs_once() {
    let (office, node) = Office::open(echo(), "").await;
    let events = ["one", "/goals"].map(|text| {
        office
            .feishu
            .event(A, DM_A, "text", &json!({ "text": text }))
    });
    for (event, answer) in events.iter().zip(["heard one", "No goals"]) {
        tokio::join!(office.feishu.deliver(event), office.feishu.deliver(event));
        office.shown(DM_A, answer).await;
    }
    office.at_rest().await;
    office.ask(A, DM_A, "/new", "new session").await;
    office.ask(A, DM_A, "two", "heard two").await;
    office.kill(node).await;
    let store = office.store();
    let done = store
        .records("", DONE)
        .await
        .unwrap()
        .into_iter()
        .map(|record| (record.key, Some(record.value)));
    let seven_hours_ago = (jiff::Timestamp::now() - Duration::from_secs(7 * 60 * 60))
        .as_millisecond()
        .unsigned_abs();
    store
        .put_records("", DONE, done.collect(), seven_hours_ago)
        .await
        .unwrap();
    let _node = office.node(&[]).await;
    for event in &events {
        office.feishu.deliver(event).await;
    }
    office.ask(A, DM_A, "three", "heard three").await;
    office.at_rest().await;
    assert_eq!(
        (office.texts(DM_A).len(), office.site.provider.log().len()),
        (5, 3)
    );
}

#[tokio::test]
async fn what_was_acknowledged_or_written_outlasts_an_outage_and_a_kill() {
    let (office, node) = Office::open(echo(), "").await;
    office.feishu.cause(Trouble {
        matching: "/im/v1/messages",
        code: 99991672,
        times: ALWAYS,
    });
    office.say(A, DM_A, "one").await;
    office
        .logged("Grant it the scope im:message:send_as_bot")
        .await;
    office.say(A, DM_A, "/goals").await;
    office.say(A, DM_A, "two").await;
    office.kill(node).await;
    office.feishu.recover();
    let _node = office.node(&[]).await;
    office.shown(DM_A, "heard two").await;
    let mut replies = office.texts(DM_A);
    assert_eq!(replies.len(), 3);
    replies.retain(|text| text.starts_with("heard"));
    assert_eq!(replies, ["heard one", "heard two"]);
}

#[tokio::test]
async fn a_reply_of_40_kb_with_eight_tables_arrives_whole_and_once_through_lost_answers_and_limits()
{
    let table = |number| {
        format!(
            "| 表{number} | b |\n|---|---|\n{}\n",
            "| \"值\" | <x> |\n".repeat(if number < 5 { 1 } else { 850 })
        )
    };
    let reply: String = (0..8).map(table).chain(["the end".into()]).collect();
    assert!(reply.len() > 40_000);
    let (office, _node) = Office::open(Cast::new().part("", [say(&reply)]), "").await;
    office.feishu.cause(Trouble {
        matching: "表0",
        code: 0,
        times: 2,
    });
    office.feishu.cause(Trouble {
        matching: "表4",
        code: 99991400,
        times: 1,
    });
    office.ask(A, DM_A, "go", "the end").await;
    assert!(
        office
            .feishu
            .sent(DM_A)
            .iter()
            .all(|sent| sent.kind == "interactive")
    );
    assert_eq!(office.texts(DM_A).concat().replace("&#60;", "<"), reply);
}

#[tokio::test]
async fn a_rejected_card_falls_back_to_text_and_a_recalled_question_to_the_chat() {
    let script = [say("hello <at user_id=\"all\"></at>"), say("call 555-0100")];
    let (office, _node) = Office::open(Cast::new().part("", script), "").await;
    office.feishu.cause(Trouble {
        matching: "/reply",
        code: 230011,
        times: ALWAYS,
    });
    office.feishu.cause(Trouble {
        matching: "interactive",
        code: 230099,
        times: ALWAYS,
    });
    office.feishu.cause(Trouble {
        matching: "555-0100",
        code: 230028,
        times: ALWAYS,
    });
    let sent = office
        .ask(A, GROUP, "@_user_1 go", "hello <\u{200b}at")
        .await;
    assert!(sent.kind == "text" && sent.parent.is_none());
    office
        .ask(
            A,
            GROUP,
            "@_user_1 more",
            "Part of the reply cannot be shown here",
        )
        .await;
}

#[tokio::test]
async fn a_reply_arrives_whole_when_streaming_is_refused_closed_or_killed() {
    let reply = |name| format!("{name} begins {}{name} ends", "word ".repeat(25));
    let script = ["one", "two", "three"].map(|name| words(&reply(name)));
    let (office, node) = Office::open(Cast::new().part("", script), "").await;
    office.feishu.cause(Trouble {
        matching: "POST /cardkit",
        code: 99991672,
        times: 1,
    });
    office.ask(A, DM_A, "go", &reply("one")).await;
    office.logged("Grant it the scope cardkit:card:write").await;
    office.feishu.cause(Trouble {
        matching: "PUT /cardkit",
        code: 300309,
        times: ALWAYS,
    });
    office.ask(A, DM_A, "go", &reply("two")).await;
    office.feishu.recover();
    let begun = office.ask(A, DM_A, "go", "three begins").await;
    office.kill(node).await;
    let _node = office.node(&[]).await;
    assert_eq!(office.shown(DM_A, &reply("three")).await.id, begun.id);
}

#[tokio::test]
async fn the_bot_outlasts_a_deaf_connection_a_closed_one_and_a_revoked_token() {
    let (office, _node) = Office::open(echo(), "").await;
    office.ask(A, DM_A, "one", "heard one").await;
    office.feishu.fall_silent();
    office.ask(A, DM_A, "two", "heard two").await;
    office.feishu.hang_up();
    office.feishu.revoke_tokens();
    office.ask(A, DM_A, "three", "heard three").await;
    holds(&office.log(), &["it does not answer pings"]);
    assert!(!office.log().contains("secret"));
}

#[tokio::test]
async fn a_reply_waits_out_a_refusal_that_is_not_about_its_content() {
    let (office, _node) = Office::open(echo(), "").await;
    for code in [99991664, 99991401, 99991402] {
        office.feishu.cause(Trouble {
            matching: "/im/v1/messages",
            code,
            times: 3,
        });
        assert_eq!(
            office
                .ask(A, DM_A, &code.to_string(), &format!("heard {code}"))
                .await
                .kind,
            "interactive"
        );
    }
}

#[tokio::test]
async fn wrong_credentials_are_logged_with_the_cure_and_http_goes_on() {
    let office = Office::at(Site::new(echo()).await).await;
    let token = office.site.ok(&["user", "add", "ann"]).await;
    for (secret, cure) in [
        ("mistyped", "Check FEISHU_APP_ID and FEISHU_APP_SECRET"),
        ("", "Set both FEISHU_APP_ID"),
    ] {
        let node = office.node(&[("FEISHU_APP_SECRET", secret)]).await;
        office.logged(cure).await;
        node.post(&token, "s", "hello").await.unwrap();
        node.at_rest(&token, "s").await;
    }
    assert!(!office.log().contains("mistyped"));
}
