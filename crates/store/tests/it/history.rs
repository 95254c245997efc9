use depute_store::{Append, Said, Search, Store};

use crate::{Site, entry, new_session};

fn said(at: u64, text: &str) -> Said {
    Said {
        at,
        session: "s".into(),
        speaker: "user".into(),
        text: text.into(),
    }
}

async fn times(store: &Store, search: Search) -> Vec<u64> {
    let search = Search {
        user: "ann".into(),
        limit: 10,
        ..search
    };
    store
        .search(&search)
        .await
        .unwrap()
        .into_iter()
        .map(|(_, said)| said.at)
        .collect()
}

fn words(query: &str) -> Search {
    Search {
        query: query.into(),
        ..Search::default()
    }
}

#[tokio::test]
async fn history_is_found_by_word_and_date_in_either_language_and_only_by_its_user() {
    let site = Site::new().await;
    let store = site.open().await;
    let session = new_session(&store, "ann", "s").await;
    let lease = store.claim(&session).await.unwrap().unwrap().0;
    let messages = vec![
        said(1, "请整理上周的待办事项"),
        said(2, "Ship the Release notes\0"),
        said(3, "明天release会议"),
    ];
    store
        .append(
            &lease,
            Append {
                said: messages,
                ..entry(1)
            },
        )
        .await
        .unwrap();
    store
        .add_said("bob", said(4, "待办 release"))
        .await
        .unwrap();

    for (query, expected) in [
        ("待办", &[1][..]),
        ("办", &[1]),
        ("项", &[1]),
        ("上周的待办", &[1]),
        ("RELEASE", &[3, 2]),
        ("note releases", &[2]),
        ("shipping", &[2]),
        ("会议 release", &[3]),
        ("\"release\" OR (NOT *", &[]),
        ("周待", &[]),
        ("", &[3, 2, 1]),
    ] {
        assert_eq!(times(&store, words(query)).await, expected, "{query}");
    }
    assert_eq!(
        times(
            &store,
            Search {
                since: Some(2),
                until: Some(3),
                ..words("release")
            }
        )
        .await,
        [2]
    );
    let first = store
        .search(&Search {
            user: "ann".into(),
            limit: 1,
            ..words("")
        })
        .await
        .unwrap();
    assert_eq!(
        times(
            &store,
            Search {
                cursor: Some(first[0].0),
                ..words("")
            }
        )
        .await,
        [2, 1]
    );

    store.delete_session(&session).await.unwrap();
    assert_eq!(times(&store, words("release")).await, [0; 0]);
}

#[tokio::test]
async fn a_nul_or_a_mebibyte_of_distinct_words_is_stored_like_any_text() {
    let site = Site::new().await;
    let store = site.open().await;
    store
        .create_session("ann", "s", "/folder", "a\0b", 1)
        .await
        .unwrap();
    assert_eq!(
        store.session("ann", "s").await.unwrap().unwrap().title,
        "a\u{fffd}b"
    );

    let mut random = fastrand::Rng::with_seed(1);
    let text: Vec<char> = (0..349_000)
        .map(|_| random.char('\u{4e00}'..'\u{9fa0}'))
        .collect();
    store
        .add_said(
            "ann",
            Said {
                speaker: "\0".into(),
                ..said(1, &String::from_iter(&text))
            },
        )
        .await
        .unwrap();
    for part in text.chunks(30_000) {
        assert_eq!(
            times(&store, words(&String::from_iter(&part[..4]))).await,
            [1]
        );
    }
}
