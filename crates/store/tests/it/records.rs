use crate::Site;

#[tokio::test]
async fn of_two_who_swap_a_value_one_succeeds() {
    let site = Site::new().await;
    let one = site.open().await;
    let other = site.open().await;
    for change in [[None, Some("a")], [Some("a"), Some("b")], [Some("b"), None]] {
        let won = tokio::join!(
            one.swap_record("", "k", "x", change, 1),
            other.swap_record("", "k", "x", change, 1)
        );
        assert_ne!(won.0.unwrap(), won.1.unwrap());
        assert_eq!(
            one.record("", "k", "x").await.unwrap().as_deref(),
            change[1]
        );
    }
}

#[tokio::test]
async fn records_are_listed_by_prefix_and_expire_by_age() {
    let store = Site::new().await;
    let store = store.open().await;
    for (at, key) in (1..).zip(["群%/b", "群%/B", "群x/a", "群%/a"]) {
        store
            .swap_record("", "k", key, [None, Some("")], at)
            .await
            .unwrap();
    }
    let keys = async |prefix| -> Vec<_> {
        store
            .records_under("", "k", prefix)
            .await
            .unwrap()
            .into_iter()
            .map(|record| record.key)
            .collect()
    };
    assert_eq!(keys("群%").await, ["群%/B", "群%/a", "群%/b"]);
    store.expire_records("", "k", 3).await.unwrap();
    assert_eq!(keys("").await, ["群%/a", "群x/a"]);
}

#[tokio::test]
async fn a_claim_lasts_as_long_as_its_process() {
    let site = Site::new().await;
    let one = site.open().await;
    let other = site.open().await;
    for _ in 0..2 {
        assert!(one.claim_record("", "k", "x", 1).await.unwrap().is_some());
        assert_eq!(other.claim_record("", "k", "x", 1).await.unwrap(), None);
    }
    drop(one);
    let inherit = async { while other.claim_record("", "k", "x", 1).await.unwrap().is_none() {} };
    tokio::time::timeout(std::time::Duration::from_secs(30), inherit)
        .await
        .unwrap();
}
