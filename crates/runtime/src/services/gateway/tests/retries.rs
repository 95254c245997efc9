use super::*;

/// Sends `calls` at once, each for a user of its own, to a provider that always fails. Returns requests and seconds.
async fn against_endless(error: ModelError, calls: usize) -> (usize, f64) {
    let gateway = Gateway::default();
    let kind = error.kind;
    let sim = Sim::new(move |_| Err(error.clone()));
    let jobs: Vec<_> = (0..calls)
        .map(|_| User::new(&gateway, 5, &sim).start(Priority::Lead, "", 1))
        .collect();
    for job in jobs {
        assert_eq!(job.await.unwrap().unwrap_err().kind, kind);
    }
    (sim.seen.lock().refused, sim.seconds())
}

#[tokio::test(start_paused = true)]
async fn what_cannot_mend_fails_at_once() {
    for kind in [
        ErrorKind::Auth,
        ErrorKind::Quota,
        ErrorKind::Invalid,
        ErrorKind::Overflow,
    ] {
        assert_eq!(
            against_endless(ModelError::new(kind, ""), 1).await,
            (1, 0.005)
        );
    }
}

#[tokio::test(start_paused = true)]
async fn faults_are_retried_for_a_few_seconds() {
    for (kind, attempts, seconds) in [
        (ErrorKind::Unreachable, 3, 1.0..1.6),
        (ErrorKind::Transient, 5, 5.0..7.6),
    ] {
        let outcome = against_endless(ModelError::new(kind, ""), 1).await;
        assert!(
            outcome.0 == attempts && seconds.contains(&outcome.1),
            "{kind:?}: {outcome:?}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_swarm_does_not_multiply_an_outage() {
    let (requests, seconds) =
        against_endless(ModelError::new(ErrorKind::Transient, ""), 1000).await;
    assert!(
        requests < 1200 && seconds < 32.0,
        "{requests} requests in {seconds} s"
    );
}

#[tokio::test(start_paused = true)]
async fn a_hundred_calls_outlive_a_short_outage() {
    let sim = Sim::new(|it| {
        if it.seconds < 0.3 {
            Err(ModelError::new(ErrorKind::Transient, ""))
        } else {
            Ok(RateHints::default())
        }
    });
    assert_eq!(
        successes(User::alone(0, &sim).start_many(100, "", 1000)).await,
        100
    );
}

#[tokio::test(start_paused = true)]
async fn endless_rejections_fail_every_call_in_bounded_time() {
    for (hint, calls) in [None, Some(0.0), Some(1.0)]
        .into_iter()
        .flat_map(|hint| [(hint, 1), (hint, 8), (hint, 1000)])
    {
        let (requests, seconds) = against_endless(too_many(hint), calls).await;
        assert!(
            requests < 50 && (20.0..30.0).contains(&seconds),
            "{hint:?}, {calls}: {requests} requests in {seconds} s"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn calls_go_through_again_after_an_outage() {
    let sim = Sim::admitting(|second| if second < 30.0 { 0 } else { 100 });
    let user = User::alone(0, &sim);
    assert_eq!(successes(user.start_many(20, "", 100)).await, 0);
    tokio::time::sleep_until(sim.born + ms(30_000)).await;
    assert_eq!(successes(user.start_many(20, "", 100)).await, 20);
    assert!(sim.seconds() < 31.0);
}

#[tokio::test(start_paused = true)]
async fn a_hint_is_honoured_unless_it_is_of_hours() {
    let sim = Sim::new(|it| {
        if it.number < 2 {
            Err(too_many(Some(45.0)))
        } else {
            Ok(RateHints::default())
        }
    });
    User::alone(1, &sim)
        .call(Priority::Lead, "", 0, 1)
        .await
        .unwrap();
    assert!((90.0..92.0).contains(&sim.seconds()));

    let sim = Sim::new(|_| Err(too_many(Some(3.0 * 3600.0))));
    let error = User::alone(1, &sim)
        .call(Priority::Lead, "", 0, 1)
        .await
        .unwrap_err();
    assert_eq!(
        (error.to_string().as_str(), sim.born.elapsed()),
        ("Too many. It asks for a wait of 3 hours.", ms(5))
    );
}

#[tokio::test(start_paused = true)]
async fn calls_outwait_slow_ones_that_fill_the_provider() {
    let sim = Sim::admitting(|_| 1);
    assert_eq!(
        successes(User::alone(0, &sim).start_many(6, "", 120_000)).await,
        6
    );
    assert!(sim.seconds() < 720.0 * 1.05, "{}", sim.seconds());
}
