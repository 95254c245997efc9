use depute_store::{Append, Error, Pending, Record, Store, UserRow};

use crate::{Site, claim_when_free, entry, new_session};

fn command(id: &str) -> Pending {
    Pending {
        id: id.into(),
        body: format!("body of {id}"),
    }
}

#[tokio::test]
async fn a_journal_has_one_owner_until_it_dies() {
    let site = Site::new().await;
    let first = site.open().await;
    let second = site.open().await;
    let session = new_session(&first, "ann", "s").await;
    let old = first.claim(&session).await.unwrap().unwrap().0;
    assert!(first.append(&old, entry(1)).await.unwrap());
    assert_eq!(second.claim(&session).await.unwrap(), None);

    drop(first);
    let new = claim_when_free(&second, &session).await;
    assert!(new.inherited);
    assert_eq!(
        second.session("ann", "s").await.unwrap().unwrap().crashes,
        1
    );
    assert!(
        !second.append(&old, entry(2)).await.unwrap(),
        "the old lease is void"
    );
    assert!(
        !second.append(&new, entry(3)).await.unwrap(),
        "a gap is refused"
    );
    assert!(
        second
            .append(
                &new,
                Append {
                    progress: true,
                    ..entry(2)
                }
            )
            .await
            .unwrap()
    );
    assert!(
        second.append(&new, entry(2)).await.unwrap(),
        "an append can be repeated when its outcome is unknown"
    );
    assert_eq!(
        second.read(&session, 0, 10).await.unwrap(),
        [entry(1).chunk, entry(2).chunk]
    );
    assert_eq!(
        second.read(&session, 1, 10).await.unwrap(),
        [entry(2).chunk]
    );
    assert_eq!(
        second.session("ann", "s").await.unwrap().unwrap().crashes,
        0
    );
}

#[tokio::test]
async fn a_command_is_queued_once_and_prevents_rest_until_dealt_with() {
    let site = Site::new().await;
    let store = site.open().await;
    let session = new_session(&store, "ann", "s").await;
    let lease = store.claim(&session).await.unwrap().unwrap().0;
    let queued = store
        .enqueue(&session, command("k"), "first", 2)
        .await
        .unwrap();
    assert_eq!(store.pending(&session).await.unwrap(), [command("k")]);
    assert!(!store.release(&lease, entry(1).chunk, 3).await.unwrap());

    store
        .append(
            &lease,
            Append {
                commands: vec!["k".into()],
                ..entry(1)
            },
        )
        .await
        .unwrap();
    assert!(store.release(&lease, entry(2).chunk, 3).await.unwrap());
    assert_eq!(
        store
            .enqueue(&session, command("k"), "second", 4)
            .await
            .unwrap(),
        queued
    );
    assert_eq!(store.pending(&session).await.unwrap(), []);
    assert_eq!(store.claimable_sessions().await.unwrap(), [""; 0]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_command_that_races_a_release_is_never_stranded_behind_a_rest() {
    let site = Site::new().await;
    let store = site.open().await;
    for round in 0..60 {
        let session = new_session(&store, "ann", &round.to_string()).await;
        let lease = store.claim(&session).await.unwrap().unwrap().0;
        let enqueue = || store.enqueue(&session, command("k"), "", 2);
        let (queued, again, released) = tokio::join!(
            enqueue(),
            enqueue(),
            store.release(&lease, entry(1).chunk, 2)
        );
        let row = store.session_by_id(&session).await.unwrap().unwrap();
        assert_eq!((row.working, row.backlog), (true, 1));
        assert_eq!(
            [queued, again].map(|queued| queued.unwrap().unwrap().position),
            [u64::from(released.unwrap()); 2]
        );
    }
}

#[tokio::test]
async fn another_process_hears_of_a_command() {
    let site = Site::new().await;
    let owner = site.open().await;
    let other = site.open().await;
    let session = new_session(&owner, "ann", "s").await;
    let mut notices = owner.notices();
    other.enqueue(&session, command("k"), "", 2).await.unwrap();
    notices.recv().await.unwrap();
    assert_eq!(owner.commanded_sessions().await.unwrap(), [session]);
}

#[tokio::test]
async fn sessions_are_paged_without_gaps_when_their_times_tie() {
    let site = Site::new().await;
    let store = site.open().await;
    for name in ["a", "b", "c", "d", "e"] {
        new_session(&store, "ann", name).await;
    }
    new_session(&store, "bob", "f").await;
    let mut rows = store.sessions("ann", None, 2).await.unwrap();
    for _ in 0..2 {
        let last = rows.last().unwrap().clone();
        rows.extend(
            store
                .sessions("ann", Some((last.updated_at, &last.id)), 2)
                .await
                .unwrap(),
        );
    }
    let mut names: Vec<_> = rows.iter().map(|row| row.name.as_str()).collect();
    names.sort_unstable();
    assert_eq!(names, ["a", "b", "c", "d", "e"]);
}

#[tokio::test]
async fn removing_a_user_removes_their_data_and_voids_their_leases() {
    let site = Site::new().await;
    let store = site.open().await;
    store
        .add_user(
            &UserRow {
                name: "ann".into(),
                workspace: "/ann".into(),
            },
            "hash",
        )
        .await
        .unwrap();
    let session = new_session(&store, "ann", "s").await;
    let lease = store.claim(&session).await.unwrap().unwrap().0;
    store
        .append(
            &lease,
            Append {
                tokens: Some(("day".into(), 7)),
                ..entry(1)
            },
        )
        .await
        .unwrap();
    store
        .put_records("ann", "setting", vec![("k".into(), Some("v".into()))], 1)
        .await
        .unwrap();
    assert_eq!(store.tokens_used("ann", "day").await.unwrap(), 7);

    assert!(store.remove_user("ann").await.unwrap());
    assert!(!store.append(&lease, entry(2)).await.unwrap());
    assert_eq!(store.read(&session, 0, 10).await.unwrap(), []);
    assert_eq!(store.records("ann", "setting").await.unwrap(), []);
    assert_eq!(store.user_with_token("hash").await.unwrap(), None);
}

#[tokio::test]
async fn records_can_be_removed_and_bounded() {
    let site = Site::new().await;
    let store = site.open().await;
    let record = |n: u64| Record {
        key: format!("k{n}"),
        value: n.to_string(),
    };
    for n in 0..5 {
        store
            .put_bounded("ann", "cache", record(n), 3, n)
            .await
            .unwrap();
    }
    store
        .put_records(
            "ann",
            "cache",
            vec![("absent".into(), None), ("k3".into(), None)],
            9,
        )
        .await
        .unwrap();
    assert_eq!(
        store.records("ann", "cache").await.unwrap(),
        [record(2), record(4)]
    );
}

#[test]
fn a_newer_sqlite_database_is_refused_untouched() {
    let home = tempfile::tempdir().unwrap();
    drop(Store::sqlite(home.path()).unwrap());
    let file = home.path().join("depute.db");
    rusqlite::Connection::open(&file)
        .unwrap()
        .pragma_update(None, "user_version", 99)
        .unwrap();
    let before = std::fs::read(&file).unwrap();
    assert!(matches!(
        Store::sqlite(home.path()),
        Err(Error::Newer { found: 99, .. })
    ));
    assert_eq!(std::fs::read(&file).unwrap(), before);
}

#[test]
fn only_its_owner_can_read_a_sqlite_database_or_its_log() {
    let home = tempfile::tempdir().unwrap();
    let _store = Store::sqlite(home.path()).unwrap();
    for name in ["depute.db", "depute.db-wal"] {
        let file = home.path().join(name).metadata().unwrap();
        assert_eq!(
            std::os::unix::fs::MetadataExt::mode(&file) & 0o777,
            0o600,
            "{name}"
        );
    }
}
