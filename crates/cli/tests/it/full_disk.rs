//! A server on a disk that is really full.

use crate::site::*;

#[tokio::test]
async fn a_full_workspace_makes_an_upload_and_an_accept_unavailable_until_there_is_room() {
    let site = Site::new(checked_job()).await;
    site.write(".gitignore", "filler\n");
    let token = site.ok(&["user", "add", "team", "--workspace", "."]).await;
    let Some(program) = site.command_with_small_disk("workspace").await else {
        return;
    };
    let node = Node::start(program).await;
    node.call(
        &token,
        "POST /v1/sessions/s/messages",
        json!({ "text": "LEAD", "wait": true }).to_string(),
    )
    .await;
    let (_, diff) = node
        .call(&token, "GET /v1/sessions/s/goals/job/diff", String::new())
        .await;
    let accept = json!({ "verdict": "accept", "run_id": diff["run_id"] }).to_string();
    let requests = [
        ("PUT /v1/files/b.txt", "words".to_owned()),
        ("POST /v1/sessions/s/goals/job/review", accept),
    ];

    let filler = node.fill(&site.at(""));
    for (route, body) in requests.clone() {
        let (status, answer) = node.call(&token, route, body).await;
        assert_eq!(
            (status, &answer["error"]["code"]),
            (503, &json!("unavailable")),
            "{route}: {answer}"
        );
    }
    std::fs::remove_file(filler).unwrap();
    for (route, body) in requests {
        let (status, answer) = node.call(&token, route, body).await;
        assert_eq!(status, 200, "{route}: {answer}");
    }
    assert_eq!(
        std::fs::read_to_string(node.sees(&site.at("a.txt"))).unwrap(),
        "work\n"
    );
}

#[tokio::test]
async fn a_full_data_folder_makes_a_message_unavailable_until_there_is_room() {
    let site = Site::new(Cast::new().part("", [say("ok")])).await;
    let token = site.ok(&["user", "add", "team", "--workspace", "."]).await;
    let Some(program) = site.command_with_small_disk("home").await else {
        return;
    };
    let node = Node::start(program).await;
    let message = json!({ "text": "word ".repeat(10_000) }).to_string();
    let send = async || {
        node.call(&token, "POST /v1/sessions/s/messages", message.clone())
            .await
            .0
    };
    let filler = node.fill(&site.root.path().join("home"));
    assert_eq!(send().await, 503);
    std::fs::remove_file(filler).unwrap();
    assert_eq!(send().await, 202);
}
