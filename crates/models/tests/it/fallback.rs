//! OpenAI's models at Azure and behind gateways.

use depute_models::ErrorKind;
use depute_testkit::{
    Answer,
    Format::{Chat, Responses},
    Provider, never, raw, refuse, say,
};

use crate::support::*;

fn no_tools() -> Answer {
    refuse(
        400,
        "Function tools with reasoning_effort are not supported in /v1/chat/completions. Use /v1/responses.",
    )
}

async fn at_gateway(name: &str, responses: Answer, chat: Answer) -> Talk {
    let mut talk = Talk::new("chat/m").await;
    let answer = move |asked: depute_testkit::Asked| {
        if asked.format == Chat {
            &chat
        } else {
            &responses
        }
        .clone()
    };
    talk.provider = Provider::start(move |asked| std::future::ready(answer(asked))).await;
    let catalog = catalog(
        "",
        &[
            ("OPENAI_BASE_URL", &talk.provider.url()),
            ("OPENAI_API_KEY", KEY),
        ],
    );
    talk.model = catalog.model(&format!("openai/{name}")).unwrap();
    talk
}

#[tokio::test]
async fn the_first_attempt_works_and_later_ones_go_straight_to_the_right_format() {
    let page = raw(["<html>"]).header("content-type", "text/html");
    for (name, responses, chat, formats) in [
        (
            "gpt-6.2-sol",
            say("Hi"),
            no_tools(),
            &[Responses, Responses][..],
        ),
        (
            "openai/gpt-5.6",
            say("Hi"),
            no_tools(),
            &[Responses, Responses],
        ),
        (
            "my-deployment",
            say("Hi"),
            no_tools(),
            &[Chat, Responses, Responses],
        ),
        ("gpt-oss-20b", never(), say("Hi"), &[Chat, Chat]),
        (
            "gpt-6.2-sol",
            refuse(404, "No route"),
            say("Hi"),
            &[Responses, Chat, Chat],
        ),
        ("gpt-6.2-sol", page, say("Hi"), &[Responses, Chat, Chat]),
        (
            "gpt-6.2-sol",
            refuse(400, "Unknown URL"),
            say("Hi"),
            &[Responses, Chat, Chat],
        ),
        (
            "gpt-6.2-sol",
            refuse(500, "not implemented"),
            say("Hi"),
            &[Responses, Chat, Chat],
        ),
    ] {
        let mut talk = at_gateway(name, responses, chat).await;
        for _ in 0..2 {
            assert_eq!(talk.turn(never()).await.unwrap().reply.text, "Hi");
        }
        assert_eq!(
            talk.provider
                .log()
                .iter()
                .map(|entry| entry.format)
                .collect::<Vec<_>>(),
            formats,
            "{name}"
        );
    }
}

#[tokio::test]
async fn a_failure_is_told_in_the_words_of_the_format_that_the_server_has() {
    for (name, responses, chat, kind, words, requests) in [
        (
            "gpt-6.2-sol",
            refuse(429, "Slow down"),
            never(),
            ErrorKind::RateLimited,
            "Slow down",
            1,
        ),
        (
            "gpt-6.2-sol",
            refuse(400, "Bad value"),
            no_tools(),
            ErrorKind::Invalid,
            "Bad value",
            2,
        ),
        (
            "gpt-6.2-sol",
            refuse(404, "No route"),
            refuse(401, "Bad key"),
            ErrorKind::Auth,
            "Bad key",
            2,
        ),
        (
            "my-deployment",
            refuse(404, "No route"),
            no_tools(),
            ErrorKind::Invalid,
            "Function tools",
            2,
        ),
    ] {
        let mut talk = at_gateway(name, responses, chat).await;
        let error = talk.turn(never()).await.unwrap_err();
        assert!(
            error.kind == kind && error.message.contains(words),
            "{error:?}"
        );
        assert_eq!(talk.provider.log().len(), requests, "{error}");
    }
}

#[tokio::test]
async fn azure_needs_only_its_endpoint_and_key() {
    let mut talk = Talk::new("chat/m").await;
    let at = |endpoint: &str| {
        catalog(
            "",
            &[
                ("AZURE_OPENAI_ENDPOINT", endpoint),
                ("AZURE_OPENAI_API_KEY", KEY),
            ],
        )
    };
    let catalog = at(&talk.provider.url());
    for id in [
        catalog.default_model().unwrap().as_str(),
        "azure/my-deployment",
    ] {
        talk.model = catalog.model(id).unwrap();
        let asked = talk
            .turn(say("Hi"))
            .await
            .map(|_| talk.provider.log().pop().unwrap())
            .unwrap();
        assert_eq!((asked.format, asked.key.as_str()), (Responses, KEY));
    }

    // The scripted provider has no such path, and so the error shows it.
    let resource = talk.provider.url().replace("/v1", "/");
    talk.model = at(&resource).model("azure/m").unwrap();
    let error = talk.turn(never()).await.unwrap_err();
    assert!(
        error.message.contains(&format!("{resource}openai/v1/")),
        "{error}"
    );
}
