//! What holds in every wire format.

use std::time::Duration;

use depute_core::message::{Message, Reply, Usage};
use depute_models::{Encoded, ErrorKind};
use depute_testkit::{call, calls, events, json, never, raw, refuse, say};

use crate::support::*;

pub fn two_reads() -> depute_testkit::Answer {
    calls([
        call("read", json!({ "path": "甲.txt" })),
        call("read", json!({ "path": "b\n.txt" })),
    ])
}

#[tokio::test]
async fn text_calls_and_usage_arrive_whole() {
    for id in FORMATS {
        let mut talk = Talk::with(
            id,
            "models.m.price = { input = 2, output = 10, cached = 0.5 }",
        )
        .await;
        let done = talk
            .turn(
                two_reads()
                    .saying("Reading \"both\"，好。")
                    .usage(1000, 50)
                    .cached(600),
            )
            .await
            .unwrap();
        assert_eq!(
            [&done.reply.text, &talk.streamed],
            ["Reading \"both\"，好。"; 2],
            "{id}"
        );
        assert_eq!(
            named_arguments(&done),
            [
                ("read", r#"{"path":"甲.txt"}"#),
                ("read", r#"{"path":"b\n.txt"}"#)
            ]
        );
        let cost = Some(400 * 2000 + 600 * 500 + 50 * 10_000);
        assert_eq!(
            done.usage,
            Usage {
                input: 1000,
                output: 50,
                cached: 600,
                cache_written: 0,
                nanodollars: cost
            }
        );
        let asked = talk.sent().await;
        assert_eq!(
            [&asked.key, &asked.system, &asked.task, &asked.tools[0]],
            [KEY, "Be brief.", "TASK", "read"]
        );
        assert_eq!(
            (asked.step, asked.results),
            (1, vec!["result 0".into(), "result 1".into()])
        );
    }
}

#[tokio::test]
async fn each_request_extends_the_last_on_the_same_connection() {
    for id in FORMATS {
        let mut talk = Talk::new(id).await;
        for answer in [
            two_reads().reasoning("hmm"),
            say("Done."),
            two_reads(),
            say("Done again."),
        ] {
            talk.turn(answer).await.unwrap();
        }
        let log = talk.provider.log();
        for pair in log.windows(2) {
            let history = &pair[0].raw[..pair[0].raw.rfind(r#"],"stream""#).unwrap()];
            assert!(pair[1].raw.starts_with(history), "{id}");
            assert_eq!(pair[0].peer, pair[1].peer, "{id}");
        }
        let grown = talk.sent().await.raw;
        talk.encoded = Encoded::default();
        assert_eq!(talk.sent().await.raw, grown, "{id}");
    }
}

#[tokio::test]
async fn a_cut_or_truncated_stream_yields_no_calls() {
    for id in FORMATS {
        let mut talk = Talk::new(id).await;
        assert_eq!(
            talk.turn(two_reads().cut()).await.unwrap_err().kind,
            ErrorKind::Transient,
            "{id}"
        );
        let done = talk
            .turn(two_reads().saying("Half").truncated())
            .await
            .unwrap();
        assert_eq!(
            (done.truncated, done.reply),
            (
                true,
                Reply {
                    text: "Half".into(),
                    ..Reply::default()
                }
            ),
            "{id}"
        );
    }
}

#[tokio::test]
async fn stuck_streams_fail_and_a_slow_one_survives() {
    let tick = Duration::from_millis(20);
    for (id, keep_alive) in FORMATS.into_iter().zip([
        ": keep-alive\n\ndata: {\"choices\":[{\"delta\":{\"content\":\"\"}}]}\n\n",
        "data: {\"type\":\"keepalive\"}\n\n",
        "event: ping\ndata: {\"type\":\"ping\"}\n\n",
    ]) {
        let mut talk = Talk::with(id, "silence_timeout_s = 0.1").await;
        for stuck in [never(), two_reads().cut().hang()] {
            let error = talk.turn(stuck).await.unwrap_err();
            assert!(
                error.kind == ErrorKind::Transient
                    && error.message.contains("sent nothing for 100ms"),
                "{error}"
            );
        }
        talk.provider
            .until(|log| log.iter().all(|entry| entry.hung_up))
            .await;

        let mut talk = Talk::with(id, "stall_timeout_s = 0.5").await;
        let error = talk
            .turn(raw([keep_alive; 3000]).paced(tick))
            .await
            .unwrap_err();
        assert!(error.message.contains("made no progress"), "{error}");
        assert_eq!(
            talk.turn(say("12345678".repeat(30)).paced(tick))
                .await
                .unwrap()
                .reply
                .text
                .len(),
            240
        );
    }
}

#[tokio::test]
async fn keep_alives_during_reasoning_are_no_stall_but_those_after_it_are() {
    let start =
        |block| json!({ "type": "content_block_start", "index": 0, "content_block": block });
    let reasoning = json!({ "type": "reasoning" });
    for (id, opening, closing, end) in [
        (
            "messages/m",
            start(json!({ "type": "thinking", "thinking": "" })),
            json!({ "type": "content_block_stop", "index": 0 }),
            json!({ "type": "message_stop" }),
        ),
        (
            "responses/m",
            json!({ "type": "response.output_item.added", "item": reasoning }),
            json!({ "type": "response.output_item.done", "item": reasoning }),
            json!({ "type": "response.completed", "response": {} }),
        ),
    ] {
        let pings = |count| vec![json!({ "type": "ping" }); count];
        let paced = |parts: &[Vec<_>]| events(parts.concat()).paced(Duration::from_millis(20));
        let mut talk = Talk::with(id, "stall_timeout_s = 0.5").await;
        talk.turn(paced(&[
            vec![opening.clone()],
            pings(60),
            vec![closing.clone(), end],
        ]))
        .await
        .unwrap();
        let error = talk
            .turn(paced(&[
                vec![opening.clone()],
                pings(40),
                vec![closing],
                pings(3000),
            ]))
            .await
            .unwrap_err();
        assert!(
            error.message.contains("made no progress for 500ms"),
            "{error}"
        );

        let mut talk = Talk::with(id, "silence_timeout_s = 0.2").await;
        assert!(
            talk.turn(events([opening]).hang())
                .await
                .unwrap_err()
                .message
                .contains("sent nothing")
        );
    }
}

#[tokio::test]
async fn a_finished_reply_does_not_wait_for_a_server_that_never_closes() {
    let mut talk = Talk::new("chat/m").await;
    assert_eq!(
        talk.turn(say("Done.").hang()).await.unwrap().reply.text,
        "Done."
    );
}

#[tokio::test]
async fn a_flawed_reply_does_not_spoil_later_requests() {
    for id in FORMATS {
        let mut talk = Talk::new(id).await;
        talk.turn(say(" \n").reasoning("nothing to say"))
            .await
            .unwrap();
        let flawed = [
            call("read", json!("{\"path\": BROKEN")),
            call("no such<tool>", json!("[\"BROKEN\"]")),
        ];
        let done = talk.turn(calls(flawed)).await.unwrap();
        assert_eq!(
            named_arguments(&done),
            [
                ("read", "{\"path\": BROKEN"),
                ("no such<tool>", "[\"BROKEN\"]")
            ]
        );
        let asked = talk.sent().await;
        assert_eq!((asked.step, asked.results.len()), (1, 2), "{id}");
        assert!(
            !asked.raw.contains("BROKEN") && !asked.raw.contains("<tool>"),
            "{}",
            asked.raw
        );
    }
}

pub async fn with_pictures(id: &str, settings: &str) -> Talk {
    let mut talk = Talk::with(id, settings).await;
    talk.messages = vec![Message::User(picture("TASK"))];
    talk.add(Reply {
        calls: vec![tool_call("a", "read", "{}"), tool_call("b", "read", "{}")],
        ..Reply::default()
    });
    talk.messages[2] = Message::Result {
        call_id: "a".into(),
        content: picture("a chart"),
        failed: false,
    };
    talk
}

#[tokio::test]
async fn images_reach_only_models_that_take_them() {
    for id in FORMATS {
        let asked = with_pictures(id, "").await.sent().await;
        assert_eq!(
            (
                asked.raw.matches("UElYRUxT").count(),
                asked.results[0].as_str()
            ),
            (2, "a chart"),
            "{id}"
        );
        let asked = with_pictures(id, "models.m.images = false")
            .await
            .sent()
            .await;
        assert!(
            !asked.raw.contains("UElYRUxT") && asked.results[0].contains("left out"),
            "{id}"
        );
    }
}

#[tokio::test]
async fn a_refusal_blames_an_image_only_if_one_was_sent() {
    let mut talk = with_pictures("chat/m", "").await;
    let refusal = refuse(400, "unknown variant `image_url`, expected `text`");
    assert_eq!(
        talk.turn(refusal.clone()).await.unwrap_err().kind,
        ErrorKind::Image
    );
    assert_eq!(
        Talk::new("chat/m")
            .await
            .turn(refusal)
            .await
            .unwrap_err()
            .kind,
        ErrorKind::Invalid
    );
}

#[tokio::test]
async fn reasoning_goes_back_only_to_its_author() {
    for author in FORMATS {
        let mut talk = Talk::new(author).await;
        talk.turn(two_reads().saying("Looking.").reasoning("pondering"))
            .await
            .unwrap();
        assert_eq!(talk.streamed, "Looking.");
        for reader in FORMATS
            .into_iter()
            .chain([author.replace("/m", "/other").as_str()])
        {
            talk.switch(reader);
            let asked = talk.sent().await;
            assert_eq!(
                asked.raw.contains("pondering"),
                reader == author,
                "{author} to {reader}"
            );
            assert!(asked.raw.contains("Looking.") && asked.results.len() == 2);
        }
    }
}

#[tokio::test]
async fn call_ids_are_changed_only_where_a_format_would_refuse_them() {
    let long = "x".repeat(70);
    for (id, kept) in FORMATS.into_iter().zip([[2, 2, 0], [0, 2, 0], [0, 2, 0]]) {
        let mut talk = Talk::new(id).await;
        let ids = ["functions.read:0", "plain_id", &long];
        for _ in 0..2 {
            talk.add(Reply {
                calls: ids.map(|id| tool_call(id, "read", "{}")).into(),
                ..Reply::default()
            });
        }
        let asked = talk.sent().await;
        assert_eq!(ids.map(|id| asked.raw.matches(id).count()), kept, "{id}");
        talk.encoded = Encoded::default();
        assert_eq!(talk.sent().await.raw, asked.raw);
    }
}
