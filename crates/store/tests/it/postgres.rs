//! What only PostgreSQL does. These need `DEPUTE_TEST_DATABASE_URL`, of a user who may create databases.

use depute_store::{Append, Error, Notice, Pending, Said, Search, Store, UserRow};

use crate::{claim_when_free, entry, new_session};

async fn administer(url: &str, statement: &str) {
    let (client, connection) = tokio_postgres::connect(url, tokio_postgres::NoTls)
        .await
        .unwrap();
    tokio::spawn(connection);
    client.batch_execute(statement).await.unwrap();
}

pub async fn new_database() -> Option<String> {
    let server = std::env::var("DEPUTE_TEST_DATABASE_URL").ok()?;
    let name = format!("test_{}", depute_store::random_id());
    administer(&server, &format!("CREATE DATABASE {name}")).await;
    Some(format!("{}/{name}", server.rsplit_once('/')?.0))
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn one_node_has_all_of_a_users_working_sessions_and_a_buried_one_can_append_no_more() {
    let url = new_database().await.unwrap();
    let first = Store::postgres(&url, true).await.unwrap();
    let second = Store::postgres(&url, true).await.unwrap();
    let [a, b, bobs] = [
        new_session(&first, "ann", "a").await,
        new_session(&first, "ann", "b").await,
        new_session(&first, "bob", "a").await,
    ];
    let lease = first.claim(&a).await.unwrap().unwrap().0;
    assert!(second.claim(&b).await.unwrap().is_none());
    assert_eq!(second.claimable_sessions().await.unwrap(), [bobs]);

    let expire = "UPDATE nodes SET expires_at = now() - interval '1s' WHERE id IN (SELECT owner FROM sessions)";
    administer(
        &url,
        &format!("{expire}; SELECT bury_dead_nodes(interval '0s')"),
    )
    .await;
    assert!(!claim_when_free(&second, &b).await.inherited);
    assert!(
        !first.append(&lease, entry(1)).await.unwrap(),
        "though nobody has claimed this session yet"
    );
    assert!(first.claim(&a).await.unwrap().is_none());
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_failed_statement_takes_back_its_whole_append() {
    let url = new_database().await.unwrap();
    let store = Store::postgres(&url, true).await.unwrap();
    let session = new_session(&store, "ann", "s").await;
    let lease = store.claim(&session).await.unwrap().unwrap().0;
    let said = |at| {
        vec![
            Said {
                at,
                session: "s".into(),
                speaker: "ann".into(),
                text: "hi".into()
            };
            50
        ]
    };
    // So far in the future, messages run out of ids.
    assert!(
        store
            .append(
                &lease,
                Append {
                    said: [said(1), said(10_u64.pow(13))].concat(),
                    ..entry(1)
                }
            )
            .await
            .is_err()
    );
    assert_eq!(store.read(&session, 0, 9).await.unwrap(), []);
    assert!(
        store
            .append(
                &lease,
                Append {
                    said: said(1),
                    ..entry(1)
                }
            )
            .await
            .unwrap()
    );
    assert_eq!(
        store
            .search(&Search {
                user: "ann".into(),
                limit: 999,
                ..Search::default()
            })
            .await
            .unwrap()
            .len(),
        50
    );
}

#[tokio::test]
#[ignore = "needs PostgreSQL, and PgBouncer at DEPUTE_TEST_POOLER_URL"]
async fn nodes_work_and_hear_each_other_through_pgbouncer() {
    let direct = new_database().await.unwrap();
    let pooler = std::env::var("DEPUTE_TEST_POOLER_URL").unwrap();
    let url = format!(
        "{}/{}",
        pooler.rsplit_once('/').unwrap().0,
        direct.rsplit_once('/').unwrap().1
    );
    let first = Store::postgres(&url, true).await.unwrap();
    let second = Store::postgres(&url, true).await.unwrap();
    let limited = "CHECK (current_setting('idle_in_transaction_session_timeout') = '3s')";
    administer(&direct, &format!("ALTER TABLE sessions ADD {limited}")).await;

    let mut notices = second.notices();
    let session = new_session(&first, "ann", "s").await;
    let heard =
        async { while notices.recv().await.unwrap() != Notice::Command(session.clone()) {} };
    tokio::time::timeout(std::time::Duration::from_secs(30), heard)
        .await
        .unwrap();
    assert!(
        second
            .append(&claim_when_free(&second, &session).await, entry(1))
            .await
            .unwrap()
    );
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_newer_schema_is_refused() {
    let url = new_database().await.unwrap();
    drop(Store::postgres(&url, true).await.unwrap());
    administer(&url, "INSERT INTO schema_version VALUES (99)").await;
    assert!(matches!(
        Store::postgres(&url, true).await,
        Err(Error::Newer { found: 99, .. })
    ));
}

#[tokio::test]
#[ignore = "needs PostgreSQL, with the certificate of DEPUTE_TEST_DATABASE_CA"]
async fn tls_is_verified() {
    let url = new_database().await.unwrap();
    let authority = std::env::var("DEPUTE_TEST_DATABASE_CA").unwrap();
    let store = Store::postgres(
        &format!("{url}?sslmode=verify-full&sslrootcert={authority}"),
        true,
    )
    .await
    .unwrap();
    assert!(store.describe().ends_with("with TLS"));
    let untrusted = Store::postgres(&format!("{url}?sslmode=require"), true)
        .await
        .err()
        .unwrap();
    assert!(untrusted.to_string().contains("certificate"), "{untrusted}");
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn an_installation_moves_whole_and_only_into_an_empty_database() {
    let home = tempfile::tempdir().unwrap();
    let old = Store::sqlite(home.path()).unwrap();
    let new = Store::postgres(&new_database().await.unwrap(), true)
        .await
        .unwrap();
    old.add_user(
        &UserRow {
            name: "ann".into(),
            workspace: "/ann".into(),
        },
        "hash",
    )
    .await
    .unwrap();
    old.put_records("ann", "setting", vec![("k".into(), Some("v".into()))], 1)
        .await
        .unwrap();
    let session = new_session(&old, "ann", "会话").await;
    let lease = old.claim(&session).await.unwrap().unwrap().0;
    for position in 1..=250 {
        let said = vec![Said {
            at: position,
            session: "会话".into(),
            speaker: "user".into(),
            text: "待办".into(),
        }];
        old.append(
            &lease,
            Append {
                said,
                tokens: Some(("day".into(), 1)),
                ..entry(position)
            },
        )
        .await
        .unwrap();
    }
    old.enqueue(
        &session,
        Pending {
            id: "k".into(),
            body: "waiting".into(),
        },
        "",
        2,
    )
    .await
    .unwrap();
    assert_eq!(old.copy_to(&new).await.unwrap(), 507);

    let contents = async |store: &Store| {
        let search = Search {
            user: "ann".into(),
            query: "待办".into(),
            limit: 999,
            ..Search::default()
        };
        let of_user = (
            store.user_with_token("hash").await,
            store.records("ann", "setting").await,
            store.tokens_used("ann", "day").await,
        );
        let of_session = (
            store.session("ann", "会话").await,
            store.read(&session, 0, 999).await,
            store.pending(&session).await,
        );
        format!("{:?}", (of_user, of_session, store.search(&search).await))
    };
    assert_eq!(contents(&new).await, contents(&old).await);
    assert!(
        new.append(&new.claim(&session).await.unwrap().unwrap().0, entry(251))
            .await
            .unwrap()
    );
    assert!(matches!(old.copy_to(&new).await, Err(Error::Refused(_))));
}
