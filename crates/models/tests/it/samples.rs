//! Requests of every shape, for `sdk-check/run` to hold against the vendors' own types.

use depute_core::message::Thinking;
use depute_testkit::{json, say};

use crate::formats::{two_reads, with_pictures};

#[tokio::test]
#[ignore = "prints input for sdk-check/run"]
async fn print_requests() {
    let models = ["chat/m", "openai/gpt-5.4", "openai/gpt-4.1", "messages/m"];
    let claudes = [
        "anthropic/claude-sonnet-5-6",
        "anthropic/claude-sonnet-4-6",
        "anthropic/claude-haiku-4-5",
    ];
    for id in models.into_iter().chain(claudes) {
        let mut talk =
            with_pictures(id, "models.'*' = { force_tool = true, max_output = 30000 }").await;
        // Reasoning on Chat is other vendors' addition to the format.
        talk.turn(two_reads().saying("Looking.").reasoning(if id == "chat/m" {
            ""
        } else {
            "Hmm."
        }))
        .await
        .unwrap();
        talk.turn(say("Done.")).await.unwrap();
        for mode in [
            Thinking::Auto,
            Thinking::Off,
            Thinking::Low,
            Thinking::Medium,
            Thinking::High,
        ] {
            for (edited, force_tool) in [(false, None), (true, Some("read"))] {
                talk.thinking = mode;
                talk.edited = edited;
                talk.force_tool = force_tool;
                let asked = talk.sent().await;
                let format = format!("{:?}", asked.format);
                let beta = asked.headers.get("anthropic-beta");
                println!(
                    "\nREQUEST {}",
                    json!({ "format": format, "beta": beta, "body": asked.body })
                );
            }
        }
    }
}
