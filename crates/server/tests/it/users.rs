use std::time::Duration;

use depute_testkit::script::*;
use futures_util::future::join_all;
use serde_json::Value;

use crate::support::{SHARED_KEY, Site, counting};

const METRICS_TOKEN: &str = "the-operators-own-token";

fn markers(text: &str) -> Vec<usize> {
    let mut markers: Vec<_> = text
        .split("MARK-")
        .skip(1)
        .filter_map(|rest| rest.get(..2)?.parse().ok())
        .collect();
    markers.sort();
    markers.dedup();
    markers
}

fn own_model(base_url: String, key: &str) -> Value {
    json!({ "model": "openai/private-model", "base_url": base_url, "api_key": key })
}

#[tokio::test]
async fn twenty_users_at_once_each_see_only_their_own() {
    let script = |asked: &Asked| {
        let marker = markers(&asked.task)[0];
        let answer = match (asked.task.contains("LEAD"), asked.step) {
            (true, 0) => calls((0..4).map(|job| spawn(format!("JOB {job} MARK-{marker:02}")))),
            (true, _) => say(asked.results.join(" ")),
            (false, _) => say(format!("result MARK-{marker:02}")),
        };
        answer.after(Duration::from_millis(
            (marker * 37 + asked.raw.len() * 13) as u64 % 60,
        ))
    };
    let config = format!("allow_private_urls = true\nserver.metrics_token = {METRICS_TOKEN:?}");
    let site = Site::with(&config, Cast::new().part_fn("", script)).await;
    let key_of = |n: usize| {
        if n.is_multiple_of(2) {
            SHARED_KEY.to_owned()
        } else {
            format!("own-key-{n}")
        }
    };
    let mut users = Vec::new();
    for n in 0..20 {
        let user = site.user(&format!("person{n}")).await;
        user.ok(
            "PATCH /v1/settings",
            json!({ "llm_max_concurrent": 2, "llm_max_concurrent_personal": 1 }),
        )
        .await;
        user.ok(
            "PATCH /v1/settings",
            json!({ "subagent_max_concurrent": 4 }),
        )
        .await;
        if key_of(n) != SHARED_KEY {
            user.ok(
                "PUT /v1/settings/personal-model",
                own_model(site.model.url(), &key_of(n)),
            )
            .await;
        }
        users.push(user);
    }
    let asking = users
        .iter()
        .enumerate()
        .map(async |(n, user)| user.ask("s", &format!("LEAD MARK-{n:02}")).await);
    let outcomes = join_all(asking).await;

    for (n, user) in users.iter().enumerate() {
        let events = user.follow("s").await.through("rested").await;
        for seen in [
            &outcomes[n],
            &json!(events),
            &user.get("/v1/sessions").await,
            &user.get("/v1/sessions/s").await,
        ] {
            assert_eq!(markers(&seen.to_string()), [n]);
        }
        let (used, unused, limit) = if key_of(n) == SHARED_KEY {
            ("shared", "personal", 2)
        } else {
            ("personal", "shared", 1)
        };
        let usage = user.get("/v1/usage").await;
        assert_eq!(
            (&usage[used]["calls"], &usage[unused]["calls"]),
            (&json!(6), &json!(0))
        );
        assert!(site.model.peak_of(|asked| markers(&asked.task) == [n]) <= limit);
    }
    for call in site.model.log() {
        let [marker] = markers(&call.raw)[..] else {
            panic!("markers are mixed in {}", call.raw)
        };
        assert_eq!(call.key, key_of(marker));
    }
    let metrics = site.client(METRICS_TOKEN).get("/metrics").await;
    let metrics = metrics.as_str().unwrap();
    for line in [
        "depute_calls_total{key=\"shared\"} 60",
        "depute_calls_total{key=\"personal\"} 60",
        "depute_runs_total{outcome=\"completed\"} 100",
        "depute_learned_limit{model=\"openai/scripted\"}",
    ] {
        assert!(metrics.contains(line), "{line} is not in {metrics}");
    }
    assert!(!metrics.contains("person1") && !metrics.contains("private-model"));
    assert_eq!(
        users[0].fails("GET /metrics", Value::Null).await,
        "401 unauthorized"
    );
    assert_eq!(
        site.client(METRICS_TOKEN)
            .fails("GET /v1/me", Value::Null)
            .await,
        "401 unauthorized"
    );
}

#[tokio::test]
async fn another_users_session_and_sub_agent_cannot_be_named() {
    let steal = |asked: &Asked| match asked.step {
        0 => {
            let agent_id = asked.task.split_whitespace().nth(1);
            calls([call(
                "subagent",
                json!({ "task": "repeat yourself", "agent_id": agent_id }),
            )])
        }
        _ => say(asked.results.join(" ")),
    };
    let cast = Cast::new()
        .part("LEAD", [calls([spawn("JOB")]), say("done")])
        .part("JOB", [say("MARK-01")]);
    let site = Site::new(cast.part_fn("BORROW", steal)).await;
    let first = site.user("first").await;
    let second = site.user("second").await;
    first.ask("s", "LEAD").await;
    let agent = first.get("/v1/sessions/s").await["runs"][1]["agent_id"]
        .as_str()
        .unwrap()
        .to_owned();
    for name in ["s", &agent] {
        for route in [
            "GET @",
            "DELETE @",
            "GET @/events",
            "GET @/view",
            "GET @/goals",
            "POST @/cancel",
            "POST @/undo",
            "POST @/redo",
            "GET @/changes",
        ] {
            let route = route.replace('@', &format!("/v1/sessions/{name}"));
            assert_eq!(second.fails(&route, Value::Null).await, "404 not_found");
        }
    }
    let reply = second.ask("s", &format!("BORROW {agent}")).await["replies"].to_string();
    assert!(reply.contains(&agent) && !reply.contains("MARK"), "{reply}");
    assert_eq!(site.model.seen("JOB").len(), 1);
}

#[tokio::test]
async fn a_personal_key_never_leaks_and_never_falls_back() {
    let key = "sk-personal-0123456789";
    let own =
        Provider::start(async |asked| refuse(401, format!("Incorrect API key: {}", asked.key)))
            .await;
    let site = Site::with("allow_private_urls = true", counting()).await;
    let user = site.user("first").await;
    let stored = user
        .ok("PUT /v1/settings/personal-model", own_model(own.url(), key))
        .await;
    assert!(own.log().is_empty());
    let site = site.restart().await;
    let user = site.client(&user.token);

    let outcome = user.ask("s", "hello").await;
    assert_eq!(outcome["ending"]["kind"], "failed");
    assert!(site.model.log().is_empty());
    assert_eq!(
        own.log()
            .iter()
            .map(|call| call.key.as_str())
            .collect::<Vec<_>>(),
        [key]
    );
    let mut shown = vec![
        stored,
        outcome,
        json!(user.follow("s").await.through("rested").await),
    ];
    for path in [
        "settings",
        "settings/personal-model",
        "me",
        "usage",
        "sessions/s",
    ] {
        shown.push(user.get(&format!("/v1/{path}")).await);
    }
    assert!(!json!(shown).to_string().contains(key));
    assert!(site.stores("Incorrect API key") && !site.stores(key) && !site.stores(&user.token));

    user.ok("DELETE /v1/settings/personal-model", Value::Null)
        .await;
    assert_eq!(user.get("/v1/settings/personal-model").await, Value::Null);
    assert_eq!(user.ask("s", "again").await["replies"], json!(["reply 0"]));
}

#[tokio::test]
async fn a_personal_model_is_not_on_a_private_address_by_default() {
    let site = Site::new(counting()).await;
    let model = own_model(site.model.url(), "own-key");
    assert_eq!(
        site.user("first")
            .await
            .fails("PUT /v1/settings/personal-model", model)
            .await,
        "400 invalid"
    );
}
