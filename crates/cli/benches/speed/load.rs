//! Many agents at once.

use std::time::{Duration, Instant};

use depute_testkit::{Asked, json, say};
use futures_util::{StreamExt, future::join_all, stream};
use reqwest::Method;
use tokio::io::{AsyncBufReadExt, BufReader};

use crate::{
    Figures,
    setting::{Setting, UNLIMITED, cpu_ms, mib, request, script},
};

#[derive(Clone, Copy)]
pub struct Shape {
    pub users: usize,
    pub leads: usize,
    pub fan: usize,
    pub steps: usize,
    pub ms: u64,
    pub format: &'static str,
    pub postgres: bool,
}

impl Shape {
    fn figures(self, setting: &Setting, began: Instant, cpu_ms: f64, peak_mib: f64) -> Figures {
        let calls = setting.provider.admitted() as f64;
        let seconds = began.elapsed().as_secs_f64();
        let ideal = (self.steps as u64 * self.ms + 2 * self.ms.min(200)) as f64 / 1e3;
        let pace = if self.ms == 0 {
            ("calls/s", calls / seconds)
        } else {
            ("time/ideal", seconds / ideal)
        };
        vec![
            ("cpu ms/call", cpu_ms / calls),
            ("peak MiB", peak_mib),
            pace,
        ]
    }
}

async fn forgetful(config: &str) -> Setting {
    let setting = Setting::new(script, config).await;
    setting.provider.forget();
    setting
}

pub async fn load(shape: Shape) -> Figures {
    let mut setting = forgetful(&format!(
        "{UNLIMITED}[providers.openai]\nformat = '{}'",
        shape.format
    ))
    .await;
    let database = if shape.postgres {
        Some(new_database(&mut setting).await)
    } else {
        None
    };
    let server = setting.serve(shape.users).await;
    let written_before = written(database.as_ref()).await;
    let text = request(shape.fan, shape.steps, shape.ms);
    let began = Instant::now();
    let cpu_before = cpu_ms(&server.child);
    join_all((0..shape.leads).map(async |lead| server.ask(lead, &lead.to_string(), &text).await))
        .await;
    let mut figures = shape.figures(
        &setting,
        began,
        cpu_ms(&server.child) - cpu_before,
        mib(&server.child, "VmHWM"),
    );
    let per_call = written(database.as_ref())
        .await
        .into_iter()
        .zip(written_before);
    let per_call =
        per_call.map(|(after, before)| (after - before) / setting.provider.admitted() as f64);
    figures.extend(
        ["commits/call", "WAL bytes/call", "stored bytes/call"]
            .into_iter()
            .zip(per_call),
    );
    figures
}

async fn new_database(setting: &mut Setting) -> tokio_postgres::Client {
    let connect = async |url: &str| {
        let (client, connection) = tokio_postgres::connect(url, tokio_postgres::NoTls)
            .await
            .unwrap();
        tokio::spawn(connection);
        client
    };
    let server = std::env::var("DEPUTE_TEST_DATABASE_URL").unwrap();
    let name = format!("bench_{}", fastrand::u64(..));
    connect(&server)
        .await
        .batch_execute(&format!("CREATE DATABASE {name}"))
        .await
        .unwrap();
    let url = format!("{}/{name}", server.rsplit_once('/').unwrap().0);
    setting.env.push(("DEPUTE_DATABASE_URL", url.clone()));
    connect(&url).await
}

/// Transactions that wrote, bytes of log, and bytes of data.
async fn written(database: Option<&tokio_postgres::Client>) -> Vec<f64> {
    let Some(database) = database else {
        return Vec::new();
    };
    let select = "SELECT txid_current()::float8, (pg_current_wal_lsn() - '0/0')::float8, pg_database_size(current_database())::float8";
    let row = database.query_one(select, &[]).await.unwrap();
    (0..3).map(|column| row.get(column)).collect()
}

pub async fn peer(program: &str, shape: Shape) -> Figures {
    let setting = forgetful("").await;
    let mut command = setting.command(
        program,
        &[
            &shape.leads.to_string(),
            &request(shape.fan, shape.steps, shape.ms),
        ],
    );
    let began = Instant::now();
    let mut child = command.spawn().unwrap();
    let finished = BufReader::new(child.stdout.take().unwrap())
        .lines()
        .next_line()
        .await
        .unwrap();
    assert_eq!(finished, Some(shape.leads.to_string()));
    shape.figures(&setting, began, cpu_ms(&child), mib(&child, "VmHWM"))
}

/// The provider shares this process, so only the pace is the runtime's own.
pub async fn library(shape: Shape) -> Figures {
    let setting = forgetful(UNLIMITED).await;
    let config = depute::Config::from_env(
        setting
            .env
            .iter()
            .map(|(name, value)| ((*name).into(), value.clone()))
            .collect(),
    );
    let runtime = depute::Runtime::builder()
        .with_everything()
        .config(config.unwrap())
        .build()
        .await
        .unwrap();
    let user = runtime.local(setting.workspace("w")).unwrap();
    let began = Instant::now();
    let ask = async |_| {
        user.new_session()
            .ask(request(shape.fan, shape.steps, shape.ms))
            .await
            .unwrap()
    };
    assert!(
        join_all((0..shape.leads).map(ask))
            .await
            .iter()
            .all(|replies| replies == &["ALL DONE"])
    );
    shape.figures(&setting, began, 0.0, 0.0).split_off(2)
}

/// Eight users on a provider that admits eight calls and rejects the rest.
pub async fn crowded() -> Figures {
    let setting = forgetful("").await;
    setting.provider.set_capacity(8);
    let server = setting.serve(8).await;
    let began = Instant::now();
    join_all((0..8).map(async |user| server.ask(user, "s", &request(6, 4, 200)).await)).await;
    let ideal = setting.provider.admitted() as f64 * 0.2 / 8.0;
    vec![
        ("time/ideal", began.elapsed().as_secs_f64() / ideal),
        ("rejections", setting.provider.rejected() as f64),
    ]
}

/// One user asks one thing while another has forty sub-agents, on a provider that admits eight calls.
pub async fn neighbour() -> Figures {
    let setting = forgetful("").await;
    setting.provider.set_capacity(8);
    let server = setting.serve(2).await;
    let many = request(40, 3, 200);
    let meanwhile = async {
        tokio::time::sleep(Duration::from_secs(1)).await;
        let asked = Instant::now();
        server.ask(1, "s", &request(0, 0, 200)).await;
        asked.elapsed().as_secs_f64() / 0.2
    };
    vec![(
        "wait/ideal",
        tokio::join!(server.ask(0, "s", &many), meanwhile).1,
    )]
}

/// A reply of 1,000 pieces, one each millisecond, with readers of its event stream.
pub async fn listeners(count: usize) -> Figures {
    const PIECES: usize = 1_000;
    let pieces = || {
        depute_testkit::deltas(vec![json!({ "content": "ALL DONE" }); PIECES], "stop")
            .paced(Duration::from_millis(1))
    };
    let script = move |asked: &Asked| {
        if asked.step == 0 {
            say("ALL DONE")
        } else {
            pieces()
        }
    };
    let setting = Setting::new(script, "server.max_streams_per_user = 1000").await;
    let server = setting.serve(1).await;
    server.ask(0, "s", "hello").await;
    let streams =
        join_all((0..count).map(|_| server.call(0, Method::GET, "sessions/s/events").send())).await;
    let cpu_before = cpu_ms(&server.child);
    let listen = async |response: reqwest::Result<reqwest::Response>| {
        let mut response = response.unwrap();
        let mut heard = 0;
        let mut rests = 0;
        while rests < 2 {
            let chunk =
                String::from_utf8_lossy(&response.chunk().await.unwrap().unwrap()).into_owned();
            heard += chunk.matches("\"type\":\"text\"").count();
            rests += chunk.matches("\"type\":\"rested\"").count();
        }
        heard
    };
    let (heard, ()) = tokio::join!(
        join_all(streams.into_iter().map(listen)),
        server.ask(0, "s", "go on")
    );
    let sent = (PIECES * count) as f64;
    vec![
        (
            "cpu µs/piece/listener",
            1e3 * (cpu_ms(&server.child) - cpu_before) / sent,
        ),
        ("heard", heard.iter().sum::<usize>() as f64 / sent),
    ]
}

/// A short message to a server's session that has had `messages` of 102 model calls each.
pub async fn long_chat(messages: usize) -> Figures {
    let short = |asked: &Asked| {
        if asked.news.contains("thanks") {
            say("ALL DONE")
        } else {
            script(asked)
        }
    };
    let setting = Setting::new(short, UNLIMITED).await;
    setting.provider.forget();
    let server = setting.serve(1).await;
    for _ in 0..messages {
        server.ask(0, "s", &request(10, 10, 0)).await;
    }
    let began = Instant::now();
    server.ask(0, "s", "thanks").await;
    vec![("ms", began.elapsed().as_secs_f64() * 1e3)]
}

/// What sessions at rest add to a server that has been used, once they have all been listed.
pub async fn at_rest(sessions: usize) -> Figures {
    let setting = forgetful("").await;
    let server = setting.serve(1).await;
    let text = request(0, 0, 0);
    server.ask(0, "first", &text).await;
    let before = mib(&server.child, "VmRSS");
    stream::iter(0..sessions)
        .for_each_concurrent(8, async |session| {
            server.ask(0, &session.to_string(), &text).await
        })
        .await;
    let began = Instant::now();
    let mut route = Some("sessions?limit=500".to_owned());
    while let Some(page) = route {
        let page: serde_json::Value = server
            .call(0, Method::GET, &page)
            .send()
            .await
            .unwrap()
            .json()
            .await
            .unwrap();
        route = page["next_cursor"]
            .as_str()
            .map(|cursor| format!("sessions?limit=500&cursor={cursor}"));
    }
    vec![
        ("added MiB", mib(&server.child, "VmRSS") - before),
        ("ms to list", began.elapsed().as_secs_f64() * 1e3),
    ]
}
