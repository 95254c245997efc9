//! Following a session: its view, its events and its outcome.

use depute::{
    Detail, Error, Feed, Update,
    view::{CallStatus, ItemKind, SpanKind, View},
};
use depute_store::{Checkpoint, Store};
use depute_testkit::script::*;
use futures_util::{StreamExt, TryStreamExt};
use serde_json::Value;

use crate::site::{Site, begin};

async fn follow_from_now(site: &Site) -> Feed {
    let position = site.session.position().await.unwrap();
    let feed = site.session.follow(position, Detail::Everything);
    feed.await.unwrap()
}

async fn until(feed: &mut Feed, holds: impl Fn(&View) -> bool) {
    while !holds(feed.view()) {
        soon(feed.recv()).await.unwrap();
    }
}

/// The events of the whole journal.
async fn events(site: &Site) -> Vec<Value> {
    let count = site.session.position().await.unwrap() as usize;
    let feed = site.session.follow(0, Detail::Everything).await.unwrap();
    let events = feed.take(count).map_ok(|update| update.event());
    soon(events.try_collect()).await.unwrap()
}

#[tokio::test]
async fn a_late_reader_is_told_which_calls_are_under_way() {
    let cast = Cast::new().part("LEAD", [calls([spawn("JOB")])]);
    let site = begin(cast.part("JOB", [never()]), &[]).await;
    site.session.send("LEAD").await.unwrap();
    site.until_asked("JOB", 1).await;
    let job = site.sub_runs().await.remove(0).agent_id;

    let mut feed = follow_from_now(&site).await;
    let update = soon(feed.recv()).await.unwrap();
    assert_eq!(update.event(), json!({ "type": "asking", "agent": job }));
    let doing = |id| feed.view().agents[id].doing.unwrap().kind;
    assert_eq!(doing(&job), SpanKind::Model);
    assert_eq!(doing(&feed.view().lead().id), SpanKind::Children);
}

#[tokio::test]
async fn a_late_reader_gets_the_text_so_far() {
    let words = ["Once ", "upon ", "a time"]
        .map(|text| json!({ "choices": [{ "delta": { "content": text } }] }));
    let site = begin(
        Cast::new().part("", [depute_testkit::events(words).hang()]),
        &[],
    )
    .await;
    site.session.send("hello").await.unwrap();
    let is_written = |view: &View| view.draft == "Once upon a time";
    until(&mut follow_from_now(&site).await, is_written).await;

    let mut late = site.session.follow_with_history().await.unwrap();
    until(&mut late, is_written).await;
    site.session.cancel().await.unwrap();
    until(&mut late, |view| !view.status.working).await;
    assert_eq!(late.view().draft, "");
}

#[tokio::test]
async fn a_copy_that_applies_the_updates_equals_the_view_of_a_later_reader() {
    let lead = [
        say("Ready."),
        calls([read("a"), spawn("JOB")]),
        say("Done."),
    ];
    let cast = Cast::new().part("LEAD", lead).part("JOB", [say("Mine.")]);
    let site = begin(cast, &[("a", "the-text")]).await;
    site.run("LEAD").await;
    let mut feed = site.session.follow_with_history().await.unwrap();
    let mut copy = feed.view().clone();
    site.run("go").await;

    let later = site.session.follow_with_history().await.unwrap();
    while copy.position < later.view().position {
        copy.apply(&soon(feed.recv()).await.unwrap().view);
    }
    assert_eq!(&copy, later.view());
    let calls = copy
        .transcript(&copy.lead().id)
        .iter()
        .flat_map(|item| match &item.kind {
            ItemKind::Reply { calls, .. } => &calls[..],
            _ => &[],
        });
    let calls: Vec<_> = calls.map(|call| &call.progress).collect();
    assert!(
        calls
            .iter()
            .all(|call| call.status == CallStatus::Completed)
    );
    holds(&calls[0].output, &["the-text"]);
    assert_eq!(&*calls[1].output, "Mine.");
}

#[tokio::test]
async fn a_long_session_is_followed_from_a_checkpoint() {
    let fan_out = calls((0..100).map(|n| spawn(format!("JOB {n}"))));
    let cast = Cast::new().part("LEAD", [fan_out.clone(), fan_out, say("Done.")]);
    let site = begin(cast.part("JOB", [say("Mine.")]), &[]).await;
    site.session.ask("LEAD").await.unwrap();
    let store = Store::sqlite(&site.runtime.config().home).unwrap();
    let id = store.session("local", "s").await.unwrap().unwrap().id;
    let version = depute_core::SOURCE_HASH;
    let stored = async || store.checkpoints(&id, "view", version).await.unwrap();
    assert_eq!(stored().await, [], "nobody has followed it");

    let folded = follow_from_now(&site).await;
    let resumed = follow_from_now(&site).await;
    assert_eq!(folded.view().status.spending.calls, 203);
    assert_eq!(resumed.view().status, folded.view().status);
    assert_eq!(resumed.view().lead(), folded.view().lead());
    assert_eq!(folded.view().agents.len(), 201);
    assert!(
        resumed.view().agents.len() <= 101,
        "finished agents are shed"
    );

    let position = stored().await.pop().unwrap().position;
    let body = "damaged".to_owned();
    let damage = store.put_checkpoint(&id, "view", version, Checkpoint { position, body }, 0);
    damage.await.unwrap();
    assert_eq!(follow_from_now(&site).await.view(), folded.view());
}

#[tokio::test]
async fn events_say_what_they_mean_and_have_only_their_public_fields() {
    let lead = [
        calls([write("a", "1")]).usage(10, 1),
        refuse(402, "no-credit"),
    ];
    let site = begin(Cast::new().part("LEAD", lead), &[]).await;
    site.run("LEAD").await;
    let events = events(&site).await;
    let event = |kind: &str| events.iter().find(|event| event["type"] == kind).unwrap();

    assert_eq!(event("call_started")["tool"], "write");
    assert_eq!(event("call_ended")["tool"], "write");
    assert_eq!(event("replied")["spending"]["usage"]["input"], 10);
    let notice = &event("run_ended")["notice"];
    assert_eq!(notice["kind"], "failed");
    holds(notice["error"]["text"].as_str().unwrap(), &["no-credit"]);
    let fields: Vec<_> = event("user_said").as_object().unwrap().keys().collect();
    assert_eq!(fields, ["seq", "at", "agent", "type", "command", "message"]);
}

#[tokio::test]
async fn the_stream_ends_after_it_has_said_why() {
    let site = begin(Cast::new().part("", [say("Hello.")]), &[]).await;
    site.run("hello").await;
    let feed = follow_from_now(&site).await;
    site.session.delete().await.unwrap();
    let rest: Vec<Result<Update, Error>> = soon(feed.collect()).await;
    assert!(matches!(rest[..], [Err(Error::NotFound(_))]), "{rest:?}");
}

#[tokio::test]
async fn an_outcome_has_the_answer_apart_from_the_narration() {
    let look = calls([read("a")]).saying("Let me look.");
    let lead = [
        look.clone(),
        say("It is 1."),
        look,
        refuse(402, "no-credit"),
    ];
    let site = begin(Cast::new().part("LEAD", lead), &[("a", "1")]).await;
    let outcome = site.run("LEAD").await;
    assert_eq!(outcome.replies, ["Let me look.", "It is 1."]);
    assert_eq!(outcome.answer, "It is 1.");

    let failed = site.run("again").await;
    assert_eq!(failed.replies, ["Let me look."]);
    assert_eq!(failed.answer, "");
}
