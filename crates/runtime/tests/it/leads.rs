//! Several leads, and the user's own history.

use depute::{Role, core::event::Ending};
use depute_testkit::Provider;

use crate::{script::*, site::*};

async fn two_leads(script: impl Fn(&Asked) -> Answer + Send + Sync + 'static) -> Site {
    let lead =
        |name: &str| Role::new(name, format!("Handles {name}"), format!("prompt-of-{name}")).lead();
    let provider = Provider::cast(Cast::new().part_fn("", script)).await;
    begin_with(provider, &[], |builder| {
        builder.role(lead("billing")).role(lead("support"))
    })
    .await
}

fn route(agent: &str) -> Answer {
    calls([call(
        "route",
        json!({ "agent": agent, "intent": "the-intent" }),
    )])
}

fn speaker(asked: &Asked) -> &str {
    &word(&asked.system, "prompt-of-")[10..]
}

#[tokio::test]
async fn a_failed_or_nonsensical_routing_keeps_the_current_lead() {
    let script = |asked: &Asked| match asked
        .task
        .rsplit("go:")
        .next()
        .unwrap()
        .lines()
        .next()
        .unwrap()
    {
        _ if asked.tools != ["route"] => say(speaker(asked)),
        "fail" => refuse(400, "no"),
        "prose" => say("billing, I think"),
        agent => route(agent),
    };
    let site = two_leads(script).await;
    for message in ["go:support", "go:fail", "go:prose", "go:nobody"] {
        assert_eq!(site.run(message).await.replies, ["support"], "{message}");
    }
    assert_eq!(site.run("go:billing").await.replies, ["billing"]);
    holds(&site.provider.log()[1].news, &["go:support", "the-intent"]);
}

#[tokio::test]
async fn a_result_returns_to_the_lead_that_answers_for_its_goal() {
    let held = Gate::new();
    let gate = held.clone();
    let script = move |asked: &Asked| match asked {
        _ if asked.tools == ["route"] => route(if asked.task.contains("other matter") {
            "support"
        } else {
            "billing"
        }),
        _ if asked.task.contains("assignment") => say("done").when(&gate),
        _ if asked.step == 0 => calls(assign("job", "JOB")),
        _ if asked.news.contains("A result") => calls([review("job", "accept")]),
        _ => say(speaker(asked)),
    };
    let site = two_leads(script).await;
    site.session.send("an invoice").await.unwrap();
    site.until_lead_ends(1).await;
    site.session.send("some other matter").await.unwrap();
    site.until_lead_ends(2).await;
    held.open();
    assert_eq!(site.rest().await.replies, ["billing", "support", "billing"]);
    assert_eq!(
        site.provider
            .log()
            .iter()
            .filter(|asked| asked.tools == ["route"])
            .count(),
        2
    );
}

#[tokio::test]
async fn a_handoff_brings_the_goals_along_and_cannot_go_round_for_ever() {
    let script = |asked: &Asked| match asked {
        _ if asked.tools == ["route"] => route("billing"),
        _ if asked.step == 0 => calls([
            goal("job", "x"),
            call("handoff", json!({ "agent": "support" })),
        ]),
        _ if asked.raw.contains("which is the limit") => say(speaker(asked)),
        _ => calls([call(
            "handoff",
            json!({ "agent": if speaker(asked) == "support" { "billing" } else { "support" } }),
        )]),
    };
    let site = two_leads(script).await;
    assert_eq!(site.run("help").await.ending, Ending::Done);
    let log = site.provider.log();
    assert_eq!(
        log[1..]
            .iter()
            .map(|asked| &speaker(asked)[..1])
            .collect::<String>(),
        "bsbsbbb"
    );
    holds(&log[2].results[1], &["## @local job"]);
    holds(&log[7].news, &["job: no sub-agent"]);
}

#[tokio::test]
async fn to_dos_from_earlier_chats_are_delivered_only_for_the_revised_goal() {
    let search = |days: i64| {
        let since = (jiff::ZonedDateTime::now().date() - jiff::Span::new().days(days)).to_string();
        calls([call(
            "chat_history",
            json!({ "query": "待办", "since": since, "until": jiff::ZonedDateTime::now().date().to_string() }),
        )])
    };
    let lead = |asked: &Asked| match asked.step {
        0 => calls([
            goal("todos", "last week"),
            delegate_with("todos", "ONE-WEEK", json!({ "role": "explorer" })),
        ]),
        2 => calls([
            goal("todos", "two weeks"),
            delegate_with("todos", "TWO-WEEKS", json!({ "role": "explorer" })),
        ]),
        4 => calls([review("todos", "accept")]).saying(asked.news.clone()),
        _ => say(""),
    };
    let cast = Cast::new()
        .part_fn("EARLIER", |_| say("好的"))
        .part_fn("list the to-dos", move |asked| {
            if asked.step % 2 == 0 {
                lead(asked)
            } else {
                say("ok")
            }
        })
        .part("ONE-WEEK", [search(7), never()])
        .part_fn("TWO-WEEKS", move |asked| {
            if asked.step == 0 {
                search(14)
            } else {
                say(asked.results[0].clone())
            }
        });
    let site = begin(cast, &[]).await;
    site.session
        .user()
        .session("monday")
        .unwrap()
        .ask("EARLIER 记一条待办：给供应商回信")
        .await
        .unwrap();
    site.runtime.add_user("other", None).await.unwrap();
    site.runtime
        .user("other")
        .await
        .unwrap()
        .session("s")
        .unwrap()
        .ask("EARLIER 别人的待办")
        .await
        .unwrap();

    site.session
        .send("list the to-dos from last week's chats")
        .await
        .unwrap();
    site.until_asked("ONE-WEEK", 2).await;
    site.until_lead_ends(1).await;
    let delivered = site.run("make that two weeks").await.replies.join("\n");
    holds(&delivered, &["revision: 2", "给供应商回信", "monday"]);
    assert!(delivered.matches("A result").count() == 1 && !delivered.contains("别人"));
}

#[tokio::test]
async fn with_every_tool_offered_a_leads_first_request_fits_in_12000_bytes() {
    let prompt = include_str!("../../prompts/roles/lead.md")
        .rsplit("---\n")
        .next()
        .unwrap();
    let script = |asked: &Asked| {
        if asked.tools == ["route"] {
            route("a")
        } else {
            say("ok")
        }
    };
    let files = [("config.toml", "web.searxng_url = 'PROVIDER_URL'")];
    let more = |builder: depute::Builder| {
        builder
            .serving()
            .role(Role::new("a", "", prompt).lead())
            .role(Role::new("b", "", "").lead())
    };
    let site = begin_with(
        Provider::cast(Cast::new().part_fn("", script)).await,
        &files,
        more,
    )
    .await;
    site.run("hello").await;
    let first = site.provider.log().pop().unwrap();
    assert!(
        first.tools.len() == 16 && first.raw.len() <= 12_000,
        "{:?} in {} bytes",
        first.tools,
        first.raw.len()
    );
}

#[tokio::test]
async fn all_of_a_long_earlier_message_can_be_read() {
    let lead = |asked: &Asked| match asked.step {
        0 => calls([call("chat_history", json!({ "query": "minutes" }))]),
        1 => calls([call("chat_history", json!({}))]),
        _ if asked.results[0].contains("with cursor") => calls([call(
            "chat_history",
            json!({ "cursor": asked.results[0].rsplit('"').nth(1) }),
        )]),
        _ => say("ok"),
    };
    let site = begin(Cast::new().part_fn("LEAD", lead), &[]).await;
    let talk = "and so on\n".repeat(1_500);
    for day in 0..5 {
        let minutes = format!("minutes\n{talk}to-do-{day}\n{talk}");
        site.session
            .user()
            .overhear("team", "someone", &minutes)
            .await
            .unwrap();
    }
    site.set(json!({ "max_context": 200_000 })).await;
    site.run("LEAD").await;
    let lead = site.seen("LEAD");
    holds(&lead[1].results[0], &["ask for its date with no query"]);
    assert_eq!(lead.len(), 4, "one search and two pages");
    assert!((0..5).all(|day| lead[3].raw.matches(&format!("to-do-{day}")).count() == 1));
}

#[tokio::test]
async fn a_lead_that_falls_silent_after_its_calls_is_asked_once_for_an_answer() {
    for (second_try, outcome) in [
        ("Written.", Ok(vec!["Written.".to_owned()])),
        ("", Err(true)),
    ] {
        let lead = move |asked: &Asked| match asked.step {
            0 => calls([write("a", "1")]),
            _ => say(if asked.news.contains("reply was empty") {
                second_try
            } else {
                ""
            }),
        };
        let site = begin(Cast::new().part_fn("LEAD", lead), &[]).await;
        let asked = site.session.ask("LEAD").await;
        assert_eq!(
            asked.map_err(|error| error.to_string().contains("answered with nothing")),
            outcome
        );
        assert_eq!(site.seen("LEAD").len(), 3);
    }
}
