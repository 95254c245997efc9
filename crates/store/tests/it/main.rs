//! The store's behaviour, on a real database: SQLite, or the PostgreSQL at `DEPUTE_TEST_DATABASE_URL`.

mod checkpoints;
mod history;
mod journal;
#[cfg(feature = "postgres")]
mod postgres;
mod records;

use depute_store::{Append, Chunk, Lease, Pending, Store};

/// One database, which several "processes" can open.
struct Site {
    folder: tempfile::TempDir,
    #[cfg(feature = "postgres")]
    url: Option<String>,
}

impl Site {
    async fn new() -> Self {
        Self {
            folder: tempfile::tempdir().unwrap(),
            #[cfg(feature = "postgres")]
            url: postgres::new_database().await,
        }
    }

    async fn open(&self) -> Store {
        #[cfg(feature = "postgres")]
        if let Some(url) = &self.url {
            return Store::postgres(url, true).await.unwrap();
        }
        Store::sqlite(self.folder.path()).unwrap()
    }
}

/// A process that has been dropped takes a moment to say so.
async fn claim_when_free(store: &Store, session: &str) -> Lease {
    let claim = async {
        loop {
            if let Some((lease, _)) = store.claim(session).await.unwrap() {
                return lease;
            }
        }
    };
    tokio::time::timeout(std::time::Duration::from_secs(30), claim)
        .await
        .unwrap()
}

/// A session with work to do and no command waiting.
async fn new_session(store: &Store, user: &str, name: &str) -> String {
    store
        .create_session(user, name, "/folder", "title", 1)
        .await
        .unwrap();
    let id = store.session(user, name).await.unwrap().unwrap().id;
    store
        .enqueue(
            &id,
            Pending {
                id: "first".into(),
                body: String::new(),
            },
            "",
            1,
        )
        .await
        .unwrap();
    let (lease, _) = store.claim(&id).await.unwrap().unwrap();
    store
        .append(
            &lease,
            Append {
                commands: vec!["first".into()],
                ..Append::default()
            },
        )
        .await
        .unwrap();
    store.leave(&lease).await.unwrap();
    id
}

fn entry(position: u64) -> Append {
    let chunk = Chunk {
        position,
        version: 1,
        entries: format!("entry {position}"),
    };
    Append {
        after: position - 1,
        chunk,
        ..Append::default()
    }
}
