//! Several nodes on one PostgreSQL. Run these through `scripts/with-postgres`.

use std::time::{Duration, Instant};

use futures_util::future::join_all;

use crate::{site::*, workload};

pub struct Cluster {
    pub site: Site,
    pub url: String,
}

async fn administer(statement: &str) {
    let server = std::env::var("DEPUTE_TEST_DATABASE_URL").unwrap();
    let (client, connection) = tokio_postgres::connect(&server, tokio_postgres::NoTls)
        .await
        .unwrap();
    tokio::spawn(connection);
    client.batch_execute(statement).await.unwrap();
}

impl Cluster {
    pub async fn new(site: Site) -> Self {
        let server = std::env::var("DEPUTE_TEST_DATABASE_URL").unwrap();
        let name = format!("test_{}", fastrand::u64(..));
        administer(&format!("CREATE DATABASE {name}")).await;
        site.write("../home/config.toml", "defaults.llm_max_concurrent = 2");
        Self {
            site,
            url: format!("{}/{name}", server.rsplit_once('/').unwrap().0),
        }
    }

    async fn node(&self) -> Node {
        let mut program = self.site.command(&[]);
        program.env("DEPUTE_DATABASE_URL", &self.url);
        Node::start(program).await
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL"]
async fn a_node_is_alive_but_not_ready_while_its_database_is_down() {
    let cluster = Cluster::new(Site::new(Cast::new()).await).await;
    let node = cluster.node().await;
    let status = async |route| node.call("", route, String::new()).await.0;
    assert_eq!(status("GET /readyz").await, 200);

    let name = cluster.url.rsplit_once('/').unwrap().1;
    administer(&format!("ALTER DATABASE {name} ALLOW_CONNECTIONS false")).await;
    administer(&format!(
        "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = '{name}'"
    ))
    .await;
    assert_eq!(
        [status("GET /readyz").await, status("GET /healthz").await],
        [503, 200]
    );

    administer(&format!("ALTER DATABASE {name} ALLOW_CONNECTIONS true")).await;
    eventually(async || (status("GET /readyz").await == 200).then_some(())).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL to itself"]
async fn three_nodes_lose_and_repeat_nothing_while_one_is_killed_one_is_paused_and_the_database_restarts()
 {
    const USERS: usize = 6;
    const ROUNDS: usize = 4;
    let script = Cast::new().part_fn("", |asked| {
        workload::answer(asked, Duration::from_millis(100))
    });
    let cluster = Cluster::new(Site::new(script).await).await;
    let site = &cluster.site;
    let mut tokens = Vec::new();
    for user in 0..USERS {
        tokens.push(
            site.ok(&[
                "user",
                "add",
                &format!("u{user}"),
                "--workspace",
                &format!("u{user}"),
            ])
            .await,
        );
    }
    site.ok(&["move-to-postgres", &cluster.url]).await;
    let nodes = [
        cluster.node().await,
        cluster.node().await,
        cluster.node().await,
    ];

    // Each user starts on one node, and sends each later message to the next that answers.
    let send = async |user: usize, round: usize| {
        let id = format!("u{user}r{round}");
        workload::prepare(&site.at(&format!("u{user}")), &id);
        let turn = std::sync::atomic::AtomicUsize::new(user + round);
        let next = || &nodes[turn.fetch_add(1, std::sync::atomic::Ordering::Relaxed) % 3];
        eventually(async || {
            next()
                .post(&tokens[user], &id, &workload::request(&id))
                .await
        })
        .await;
    };
    let round = async |round: usize| {
        join_all((0..USERS).map(|user| send(user, round))).await;
        site.until_asked(&format!("r{round} near"), USERS / 2).await;
    };
    round(0).await;
    let disturb = async {
        round(1).await;
        signal(&nodes[0].child, "KILL").await;
        round(2).await;
        signal(&nodes[1].child, "STOP").await;
        // These can end only if the last node has taken over from both.
        site.until_asked("r2 left", USERS).await;
        round(3).await;
        signal(&nodes[1].child, "CONT").await;
    };
    let (ids, ()) = tokio::join!(nodes[2].event_ids(&tokens[0], "u0r0"), disturb);
    assert!(
        ids.iter().zip(1..).all(|(id, expected)| *id == expected),
        "a stream from another node has no gap or repeat"
    );
    let restart = std::env::var("DEPUTE_TEST_DATABASE_RESTART").unwrap();
    assert!(
        tokio::process::Command::new(restart)
            .status()
            .await
            .unwrap()
            .success()
    );

    for (user, token) in tokens.iter().enumerate() {
        for id in (0..ROUNDS).map(|round| format!("u{user}r{round}")) {
            let overview = nodes[1 + user % 2].at_rest(token, &id).await;
            workload::verify(
                &site.at(&format!("u{user}")),
                &id,
                &overview,
                &site.provider,
            );
        }
        assert_eq!(
            site.provider
                .peak_of(|asked| asked.task.contains(&format!(" u{user}r"))),
            2,
            "one limit over all nodes"
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL to itself"]
async fn another_node_passes_on_a_message_and_takes_over_when_the_owner_dies() {
    let died = Gate::new();
    let cluster = Cluster::new(
        Site::new(
            Cast::new()
                .part("SLOW", [say("done").when(&died)])
                .part("QUICK", [say("done")]),
        )
        .await,
    )
    .await;
    let site = &cluster.site;
    let token = site.ok(&["user", "add", "ann"]).await;
    site.ok(&["move-to-postgres", &cluster.url]).await;
    holds(
        &site.run(&["user", "remove", "ann"]).await.stderr,
        &["data is in PostgreSQL", "DEPUTE_DATABASE_URL"],
    );
    let mut owner = cluster.node().await;
    let other = cluster.node().await;
    owner.post(&token, "slow", "SLOW").await.unwrap();
    site.until_asked("SLOW", 1).await;
    other.post(&token, "quick", "QUICK").await.unwrap();
    other.at_rest(&token, "quick").await;

    owner.child.kill().await.unwrap();
    let killed = Instant::now();
    died.open();
    assert_eq!(
        other.at_rest(&token, "slow").await["ending"]["kind"],
        "done"
    );
    println!("taken over and finished after {:?}", killed.elapsed());
}
