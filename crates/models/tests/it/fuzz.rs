//! Seeded damage to well-formed streams.

use depute_models::net;
use depute_testkit::{Provider, json, raw};
use fastrand::Rng;
use serde_json::Value;

use crate::{formats::two_reads, support::*};

const CASES: u64 = 150;

/// Each format's model, with the bytes of a reply that has reasoning, text and two calls.
async fn streams() -> Vec<(&'static str, String)> {
    let provider = Provider::start(|_| async {
        two_reads()
            .saying("Read 甲 and \"乙\" 🙂")
            .reasoning("Let me think.")
    })
    .await;
    let client = net::client().build().unwrap();
    let mut streams = Vec::new();
    for (id, path) in FORMATS
        .into_iter()
        .zip(["chat/completions", "responses", "messages"])
    {
        let response = client
            .post(format!("{}/{path}", provider.url()))
            .body("{}")
            .send()
            .await
            .unwrap();
        streams.push((id, response.text().await.unwrap()));
    }
    streams
}

fn chop(mut bytes: &[u8], random: &mut Rng) -> Vec<Vec<u8>> {
    let longest = [8, 64, 1000][random.usize(..3)];
    std::iter::from_fn(|| {
        bytes
            .split_off(..random.usize(1..longest).min(bytes.len().max(1)))
            .map(Vec::from)
    })
    .collect()
}

#[tokio::test]
async fn chunks_and_cuts_never_change_a_reply() {
    for (id, stream) in streams().await {
        let mut talk = Talk::new(id).await;
        let whole = talk.turn(raw([stream.clone()])).await.unwrap().reply;
        assert_eq!(whole.calls.len(), 2);
        for seed in 0..CASES {
            let mut random = Rng::with_seed(seed);
            let stream = stream.replace('\n', ["\n", "\r\n", "\r"][random.usize(..3)]);
            let end = if random.bool() {
                stream.len()
            } else {
                random.usize(..stream.len())
            };
            talk.messages.truncate(1);
            match talk
                .turn(raw(chop(&stream.as_bytes()[..end], &mut random)))
                .await
            {
                Ok(done) => assert_eq!(
                    (&done.reply, &talk.streamed),
                    (&whole, &whole.text),
                    "{id}, seed {seed}"
                ),
                Err(error) => assert!(end < stream.len(), "{id}, seed {seed}: {error}"),
            }
        }
    }
}

fn damage(value: &mut Value, random: &mut Rng) {
    let children: Vec<_> = match value {
        Value::Object(fields) => fields.values_mut().collect(),
        Value::Array(items) => items.iter_mut().collect(),
        _ => Vec::new(),
    };
    match random.choice(children).filter(|_| random.u8(..8) > 0) {
        Some(child) => damage(child, random),
        None => {
            *value = random
                .choice([
                    json!(null),
                    json!(""),
                    json!("\"\\{é"),
                    json!(0),
                    json!(u64::MAX),
                    json!([]),
                    json!({}),
                ])
                .unwrap()
        }
    }
}

#[tokio::test]
async fn whatever_is_accepted_can_be_sent_back() {
    for (id, stream) in streams().await {
        let mut talk = Talk::new(id).await;
        let mut accepted = 0;
        let data = stream
            .lines()
            .filter_map(|line| serde_json::from_str(line.strip_prefix("data: ")?).ok());
        let events: Vec<Value> = data.collect();
        for seed in 0..CASES {
            let mut random = Rng::with_seed(seed);
            let mut events = events.clone();
            for _ in 0..random.usize(1..6) {
                let [at, other] = [(); 2].map(|()| random.usize(..events.len()));
                match random.u8(..6) {
                    0 => events.swap(at, other),
                    1 => events.insert(other, events[at].clone()),
                    2 => drop(events.remove(at)),
                    _ => damage(&mut events[at], &mut random),
                }
            }
            talk.messages.truncate(1);
            if let Ok(done) = talk.turn(depute_testkit::events(events)).await {
                accepted += 1;
                assert_eq!(talk.streamed, done.reply.text, "{id}, seed {seed}");
                assert_eq!(
                    talk.sent().await.results.len(),
                    done.reply.calls.len(),
                    "{id}, seed {seed}"
                );
            }
        }
        assert!(accepted > CASES / 5, "{id}: only {accepted}");
    }
}
