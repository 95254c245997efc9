//! The stand-in, as the official SDK finds it. The bot's own tests run the whole program, in `crates/cli`.

use std::time::Duration;

use depute_testkit::{
    feishu::{APP_ID, APP_SECRET, Feishu, Sent},
    json,
};

const GROUP: &str = "oc_group";

#[tokio::test]
#[ignore = "needs the SDK; run sdk-check/run"]
async fn the_official_sdk_works_against_the_stand_in() {
    let feishu = Feishu::start().await;
    let mut bot = tokio::process::Command::new(std::env::var("DEPUTE_TEST_PYTHON").unwrap());
    bot.args(["sdk-check/bot.py", &feishu.url(), APP_ID, APP_SECRET])
        .env_clear()
        .kill_on_drop(true);
    let _bot = bot.spawn().unwrap();
    tokio::time::timeout(Duration::from_secs(120), converse(&feishu))
        .await
        .expect("the SDK's bot should have finished");
}

async fn converse(feishu: &Feishu) {
    feishu.add_group(GROUP, &[("ou_a", "甲"), ("ou_b", "乙"), ("ou_c", "丙")]);
    feishu.until_pinged().await;
    assert_eq!(feishu.faults(), [""; 0]);
    let file = json!({ "file_key": feishu.add_file(b"content"), "file_name": "a.txt" });
    feishu
        .deliver(&feishu.event("ou_b", GROUP, "file", &file))
        .await;
    let card = feishu.shown(GROUP, "Press").await;
    let toast = feishu
        .click("ou_c", &card, "Press", json!({ "option": "x" }))
        .await;
    assert_eq!(toast["content"], "ou_c oc_group 1 x");

    let sent = feishu.sent(GROUP);
    assert_eq!(
        sent.iter().map(Sent::text).collect::<Vec<_>>(),
        ["甲 of 甲乙丙", "", "streamed", "pressed"]
    );
    assert!(sent[0].in_thread);
    assert_eq!(
        feishu.file(sent[1].content["file_key"].as_str().unwrap()),
        Some(("副本.txt".into(), "content".into()))
    );

    feishu.hang_up();
    feishu.say("ou_a", GROUP, "@_user_1 again").await;
    feishu
        .shown(GROUP, r#"ou_bot heard {"text":"@_user_1 again"}"#)
        .await;
    assert!(
        feishu.faults().iter().all(|fault| !fault.contains("frame")),
        "{:?}",
        feishu.faults()
    );
}
