//! What comes in and what goes out.

use super::*;

#[tokio::test]
async fn a_slow_reply_streams_into_one_card_which_is_then_closed() {
    let reply = format!("Start <at id=all></at> {}the end.", "word ".repeat(30));
    let (office, _node) = Office::open(Cast::new().part("", [words(&reply)]), "").await;
    let partial = office.ask(A, DM_A, "hello", "Start &#60;at id=all>").await;
    assert!(
        !partial.text().contains("the end") && partial.content["config"]["streaming_mode"] == true
    );
    let whole = soon(office.feishu.until(DM_A, |sent| {
        sent.content["config"]["streaming_mode"] == false
    }))
    .await;
    assert_eq!(office.texts(DM_A), [reply.replace('<', "&#60;")]);
    assert!(whole.id == partial.id && whole.updates < 12, "{whole:?}");
}

/// A reply that takes a tenth of a second for each word.
pub fn words(text: &str) -> Answer {
    let deltas = text
        .split_inclusive(' ')
        .map(|word| json!({ "content": word }));
    depute_testkit::deltas(deltas, "stop").paced(Duration::from_millis(100))
}

#[tokio::test]
async fn rich_text_quotes_images_and_files_come_in_and_a_file_goes_out() {
    const PNG: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01\0\0\0\x01\x08\x06\0\0\0";
    let send = |path| call("send_file", json!({ "path": path }));
    let script = [
        say("a picture"),
        calls([
            write("报告.md", "内容"),
            write("empty", ""),
            send("报告.md"),
            send("empty"),
        ]),
        say("sent"),
    ];
    let (office, _node) = Office::open(Cast::new().part("", script), "").await;
    let feishu = &office.feishu;
    let nodes = json!([[{ "tag": "text", "text": "look" }, { "tag": "img", "image_key": feishu.add_file(PNG) }]]);
    feishu
        .deliver(&feishu.event(
            A,
            DM_A,
            "post",
            &json!({ "title": "Title", "content": nodes }),
        ))
        .await;
    office.shown(DM_A, "a picture").await;
    holds(
        &office.site.provider.log()[0].raw,
        &["Title\\nlook", "data:image/png;base64"],
    );

    let earlier = feishu.event(A, DM_A, "text", &json!({ "text": "said before" }));
    let file = json!({ "file_key": feishu.add_file(b"1,2"), "file_name": "../数据.csv" });
    let mut event = feishu.event(A, DM_A, "file", &file);
    event["event"]["message"]["parent_id"] = id_of(&earlier).into();
    feishu.deliver(&event).await;
    office.shown(DM_A, "sent").await;
    let upload = format!("uploads/{}/_数据.csv", &depute::sha256(id_of(&event))[..12]);
    holds(
        &office.site.provider.log()[1].news,
        &["> said before", &upload],
    );
    let users = office.site.ok(&["user", "list"]).await;
    assert_eq!(
        fs::read(format!(
            "{}/{upload}",
            users.split_whitespace().last().unwrap()
        ))
        .unwrap(),
        b"1,2"
    );
    let sent = feishu.sent(DM_A);
    assert_eq!(
        feishu.file(sent[1].content["file_key"].as_str().unwrap()),
        Some(("报告.md".into(), "内容".into()))
    );
    holds(&sent[2].text(), &["A file cannot be sent: empty"]);

    feishu
        .deliver(&feishu.event(A, DM_A, "sticker", &json!({})))
        .await;
    office.shown(DM_A, "nothing here that I can read").await;
    feishu
        .deliver(&depute_testkit::feishu::envelope(
            "im.chat.updated_v1",
            json!({}),
        ))
        .await;
}

#[tokio::test]
async fn a_forwarded_chat_record_is_read_and_code_goes_out_as_it_was_written() {
    let code = "```html\n<a href=\"x\"><link rel=\"y\"> List<Person>\n```";
    let (office, _node) = Office::open(Cast::new().part("> ou_c: 周五发布", [say(code)]), "").await;
    office
        .feishu
        .deliver(&office.feishu.forward(A, DM_A, "ou_c", "周五发布"))
        .await;
    office.shown(DM_A, code).await;
}

#[tokio::test]
async fn each_thread_is_a_session_and_new_starts_another() {
    let (office, _node) = Office::open(echo(), "").await;
    let first = office.ask(A, DM_A, "one", "heard one").await;
    let mut event = office
        .feishu
        .event(A, DM_A, "text", &json!({ "text": "two" }));
    event["event"]["message"]["thread_id"] = "omt_1".into();
    event["event"]["message"]["parent_id"] = first.id.into();
    office.feishu.deliver(&event).await;
    let reply = office.shown(DM_A, "heard two").await;
    assert!(reply.in_thread && reply.parent.as_deref() == Some(id_of(&event)));
    holds(&office.site.provider.log()[1].task, &["> heard one\n\ntwo"]);
    office.ask(A, DM_A, "three", "heard three").await;
    office.at_rest().await;
    office.ask(A, DM_A, "/new", "This is a new session").await;
    office.ask(A, DM_A, "four", "heard four").await;
    assert_eq!(
        office
            .site
            .provider
            .log()
            .iter()
            .map(|asked| asked.step)
            .collect::<Vec<_>>(),
        [0, 0, 1, 0]
    );
}

#[tokio::test]
async fn someone_who_starts_in_chinese_is_answered_in_chinese() {
    let (office, _node) =
        Office::open(Cast::new().part("", [refuse(400, "no such model")]), "").await;
    holds(
        &office
            .ask(A, DM_A, "你好", "工作失败。openai/scripted 拒绝了请求")
            .await
            .text(),
        &["no such model"],
    );
    office.ask(A, DM_A, "/help", "列出命令").await;
    office.ask(A, DM_A, "/undo", "没有可撤销的改动").await;
    office.ask(B, DM_B, "/help", "List the commands").await;
}
