//! Several nodes, any of which may get an event.

use super::*;
use crate::cluster::Cluster;

#[tokio::test]
async fn two_processes_on_sqlite_share_the_events() {
    share_the_events(Office::at(Site::new(held_echo()).await).await, &[]).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn two_nodes_on_postgres_share_the_events() {
    let Cluster { site, url } = Cluster::new(Site::new(held_echo()).await).await;
    share_the_events(Office::at(site).await, &[("DEPUTE_DATABASE_URL", &url)]).await;
}

/// An echo that hangs the first time that it hears "held".
fn held_echo() -> Cast {
    let is_first = std::sync::atomic::AtomicBool::new(true);
    Cast::new().part_fn("", move |asked| {
        let hangs =
            last_word(asked) == "held" && is_first.swap(false, std::sync::atomic::Ordering::SeqCst);
        if hangs { never() } else { echo().answer(asked) }
    })
}

/// The stand-in sends events to the nodes in turn.
async fn share_the_events(office: Office, env: &[(&str, &str)]) {
    let mut first = office.node(env).await;
    office.say(B, DM_B, "held").await;
    office.site.until_asked("held", 1).await;
    let _second = office.node(env).await;
    soon(office.feishu.until_connected(2)).await;
    for number in 0..5 {
        let event = office
            .feishu
            .event(A, DM_A, "text", &json!({ "text": format!("n{number}") }));
        futures_util::future::join_all((0..3).map(|_| office.feishu.deliver(&event))).await;
        office.shown(DM_A, &format!("heard n{number}")).await;
    }
    let card = office.ask(A, DM_A, "/settings", "Context mode").await;
    let choose = || {
        office
            .feishu
            .click(A, &card, "Context mode", json!({ "option": "trim" }))
    };
    let (one, other) = tokio::join!(choose(), choose());
    assert_ne!(one["type"], other["type"]);
    first.child.kill().await.unwrap();
    office.shown(DM_B, "heard held").await;
    assert_eq!(
        (
            office.texts(DM_A).len(),
            office.texts(DM_B).len(),
            office.site.provider.seen("n0").len()
        ),
        (6, 1, 5)
    );
}

#[tokio::test]
async fn a_command_that_a_crash_cut_short_is_reported_and_not_repeated() {
    let (office, owner) = Office::open(Cast::new().part("", [never()]), "").await;
    office.say(A, DM_A, "go").await;
    office.site.until_asked("go", 1).await;
    office.until_ledger("inbox", <[_]>::is_empty).await;
    office
        .until_ledger("duties", |claims| claims.len() == 1)
        .await;
    // The session's owner is paused, so a command that the other node takes never gets its answer.
    signal(&owner.child, "STOP").await;
    office.feishu.fall_silent();
    let other = office.node(&[]).await;
    office.say(A, DM_A, "/compact").await;
    office
        .until_ledger("inbox", |messages| {
            messages.concat().contains("interrupted")
        })
        .await;
    office.kill(other).await;
    office.kill(owner).await;
    let _node = office.node(&[]).await;
    office.shown(DM_A, "This command was interrupted").await;
    office.ask(A, DM_A, "/goals", "No goals").await;
    assert_eq!(office.texts(DM_A).len(), 2);
}
