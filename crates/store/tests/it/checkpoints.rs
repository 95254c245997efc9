use depute_store::{Checkpoint, Store};

use crate::{Site, new_session};

async fn put(store: &Store, session: &str, version: &str, position: u64, replaces_after: u64) {
    let body = format!("at {position}");
    store
        .put_checkpoint(
            session,
            "state",
            version,
            Checkpoint { position, body },
            replaces_after,
        )
        .await
        .unwrap();
}

async fn bodies(store: &Store, session: &str, version: &str) -> Vec<String> {
    let found = store.checkpoints(session, "state", version).await.unwrap();
    found
        .into_iter()
        .map(|checkpoint| checkpoint.body)
        .collect()
}

#[tokio::test]
async fn checkpoints_give_way_to_later_ones_to_another_version_and_with_their_session() {
    let site = Site::new().await;
    for store in [site.open().await, Store::in_memory().unwrap()] {
        let id = new_session(&store, "ann", "s").await;
        put(&store, &id, "old", 10, 0).await;
        put(&store, &id, "old", 20, 10).await;
        put(&store, &id, "old", 30, 10).await;
        assert_eq!(bodies(&store, &id, "old").await, ["at 10", "at 30"]);
        assert!(bodies(&store, &id, "new").await.is_empty());
        assert_eq!(store.checkpoints(&id, "view", "old").await.unwrap(), []);

        put(&store, &id, "new", 30, 30).await;
        assert_eq!(bodies(&store, &id, "new").await, ["at 30"]);
        assert!(bodies(&store, &id, "old").await.is_empty());

        store.delete_session(&id).await.unwrap();
        put(&store, &id, "new", 40, 30).await;
        assert!(bodies(&store, &id, "new").await.is_empty());
    }
}
