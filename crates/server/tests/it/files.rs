use depute_testkit::script::*;
use serde_json::Value;

use crate::support::{Site, counting};

#[tokio::test]
async fn a_file_goes_in_as_an_attachment_and_comes_out_as_a_download() {
    let page = "<script>alert(1)</script>";
    let script = [
        calls([call("read", json!({ "path": "in/笔记.txt" }))]),
        calls([
            call(
                "write",
                json!({ "path": "out/\"报告\".html", "content": page }),
            ),
            call("send_file", json!({ "path": "out/\"报告\".html" })),
        ]),
        say("sent"),
    ];
    let site = Site::new(Cast::new().part("in/笔记.txt", script)).await;
    let user = site.user("first").await;
    let stored: Value = user
        .request("PUT /v1/files/in/笔记.txt")
        .body("my notes")
        .send()
        .await
        .unwrap()
        .json()
        .await
        .unwrap();
    user.ok(
        "POST /v1/sessions/s/messages",
        json!({ "text": "see", "attachments": [stored["path"]] }),
    )
    .await;
    let sent = user
        .follow("s")
        .await
        .through("file_sent")
        .await
        .pop()
        .unwrap()
        .1;
    assert!(site.model.log()[1].results[0].contains("my notes"));

    let download = user
        .call(
            &format!("GET /v1/files/{}", sent["path"].as_str().unwrap()),
            Value::Null,
        )
        .await;
    let headers = download.headers();
    assert_eq!(headers["content-type"], "application/octet-stream");
    assert_eq!(
        headers["content-disposition"],
        "attachment; filename*=UTF-8''%22%E6%8A%A5%E5%91%8A%22%2Ehtml"
    );
    assert_eq!(headers["x-content-type-options"], "nosniff");
    assert!(
        headers["content-security-policy"]
            .to_str()
            .unwrap()
            .contains("sandbox")
    );
    assert_eq!(download.text().await.unwrap(), page);
}

#[tokio::test]
async fn a_sent_file_stays_as_it_was_for_its_user_alone_until_the_session_is_deleted() {
    let send = |path: &str| call("send_file", json!({ "path": path }));
    let lead = move |asked: &Asked| match asked.step {
        0 => calls([
            write("a.txt", "first"),
            send("a.txt"),
            write("a.txt", "second"),
            send("a.txt"),
            shell("rm a.txt"),
        ]),
        1 => calls(assign("job", "JOB")),
        3 => calls([
            send(&format!("stage:{}/b.txt", word(&asked.news, "sub-"))),
            review("job", "drop"),
        ]),
        _ => say("ok"),
    };
    let cast = Cast::new()
        .part_fn("LEAD", lead)
        .part("JOB", [calls([write("b.txt", "staged")]), say("made")]);
    let site = Site::new(cast).await;
    let (user, other) = (site.user("first").await, site.user("second").await);
    user.ok("POST /v1/sessions/s/messages", json!({ "text": "LEAD" }))
        .await;
    let events = user.follow("s").await.through("rested").await;
    let sent: Vec<_> = events
        .iter()
        .map(|event| &event.1)
        .filter(|event| event["type"] == "file_sent")
        .collect();
    assert_eq!(sent.len(), 3);
    let route = |sent: &Value| format!("GET /v1/files/{}", sent["copy"].as_str().unwrap());
    for (sent, (name, content)) in
        sent.iter()
            .zip([("a.txt", "first"), ("a.txt", "second"), ("b.txt", "staged")])
    {
        let download = user.call(&route(sent), Value::Null).await;
        assert!(
            download.headers()["content-disposition"]
                .to_str()
                .unwrap()
                .ends_with(&name.replace('.', "%2E"))
        );
        assert_eq!(
            (download.text().await.unwrap().as_str(), &sent["path"]),
            (content, &json!(name))
        );
        assert_eq!(
            other.fails(&route(sent), Value::Null).await,
            "404 not_found"
        );
    }
    site.runtime
        .user("first")
        .await
        .unwrap()
        .session("s")
        .unwrap()
        .delete()
        .await
        .unwrap();
    assert_eq!(
        std::fs::read_dir(site.runtime.config().home.join("sent"))
            .unwrap()
            .count(),
        0
    );
}

#[tokio::test]
async fn no_path_leads_out_of_the_workspace() {
    let site = Site::new(counting()).await;
    let first = site.user("first").await;
    let second = site.user("second").await;
    first
        .ok("PUT /v1/files/own.txt", json!("first's words"))
        .await;
    let theirs = site
        .runtime
        .user("first")
        .await
        .unwrap()
        .workspace()
        .to_owned();
    std::os::unix::fs::symlink(
        &theirs,
        site.runtime
            .user("second")
            .await
            .unwrap()
            .workspace()
            .join("link"),
    )
    .unwrap();
    let beside = format!("../{}", theirs.file_name().unwrap().display());
    for folder in [theirs.to_str().unwrap(), &beside, "link"] {
        let path = format!("{folder}/own.txt");
        let route = format!("/v1/files/{}", path.replace('/', "%2F"));
        assert_eq!(
            second.fails(&format!("GET {route}"), Value::Null).await,
            "404 not_found"
        );
        assert_eq!(
            second
                .fails(&format!("PUT {route}"), json!("overwritten"))
                .await,
            "400 invalid"
        );
        let message = json!({ "text": "see", "attachments": [path] });
        assert_eq!(
            second.fails("POST /v1/sessions/s/messages", message).await,
            "400 invalid"
        );
    }
    assert_eq!(first.get("/v1/files/own.txt").await, "first's words");
}
