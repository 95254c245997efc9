//! Calls to a model that has answered before, which wait for it when it is down.

use super::*;

const HALF_AN_HOUR: Duration = Duration::from_secs(1_800);
const OUTAGES: [ErrorKind; 4] = [
    ErrorKind::Transient,
    ErrorKind::Unreachable,
    ErrorKind::Overloaded,
    ErrorKind::RateLimited,
];

fn waiting(gateway: &Gateway, limit: usize, sim: &Arc<Sim>) -> User {
    User {
        timeout: HALF_AN_HOUR,
        ..User::new(gateway, limit, sim)
    }
}

fn down_for(seconds: f64, error: ModelError) -> Arc<Sim> {
    Sim::new(move |it| {
        if it.seconds < seconds {
            Err(error.clone())
        } else {
            Ok(RateHints::default())
        }
    })
}

#[tokio::test(start_paused = true)]
async fn any_number_of_calls_wait_out_an_outage_with_few_probes_and_everyone_is_told() {
    for (kind, users) in OUTAGES
        .into_iter()
        .flat_map(|kind| [(kind, 1), (kind, 100)])
    {
        let gateway = Gateway::default();
        let sim = down_for(1_200.0, ModelError::new(kind, ""));
        let users: Vec<_> = (0..users).map(|_| waiting(&gateway, 5, &sim)).collect();
        let jobs: Vec<_> = users
            .iter()
            .flat_map(|user| user.start_many(10, "", 100))
            .collect();
        assert_eq!(successes(jobs).await, 10 * users.len(), "{kind:?}");
        let requests = sim.seen.lock().refused;
        let seconds = sim.seconds();
        assert!(
            requests < 100 && seconds < 1_245.0,
            "{kind:?}: {requests} failed requests, done at {seconds} s"
        );
        assert!(users.iter().all(|user| *user.outage_notices.lock() > 0));
    }
}

#[tokio::test(start_paused = true)]
async fn every_call_fails_once_the_time_is_up() {
    for (kind, calls) in OUTAGES
        .into_iter()
        .flat_map(|kind| [(kind, 1), (kind, 200)])
    {
        let sim = down_for(f64::MAX, ModelError::new(kind, ""));
        assert_eq!(
            successes(waiting(&Gateway::default(), 5, &sim).start_many(calls, "", 100)).await,
            0
        );
        assert!(
            (1_800.0..1_900.0).contains(&sim.seconds()),
            "{kind:?}, {calls}: {} s",
            sim.seconds()
        );
    }
}

#[tokio::test(start_paused = true)]
async fn calls_that_always_fail_hardly_hold_up_others() {
    for (failing, most_seconds) in [(1, 0.2), (5, 21.0)] {
        let sim = Sim::new(|it| match it.tokens {
            1 => Err(ModelError::new(ErrorKind::Transient, "")),
            _ => Ok(RateHints::default()),
        });
        let gateway = Gateway::default();
        let _failing = waiting(&gateway, 5, &sim).start_many(failing, "", 100);
        sleep(ms(300_000)).await;
        waiting(&gateway, 5, &sim)
            .call(Priority::Lead, "", 100, 2)
            .await
            .unwrap();
        assert!(
            sim.seconds() < 300.0 + most_seconds,
            "{failing}: {} s",
            sim.seconds()
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_reply_that_keeps_breaking_off_is_paid_for_only_five_times() {
    let sim = down_for(
        f64::MAX,
        ModelError {
            is_partial: true,
            ..ModelError::new(ErrorKind::Transient, "")
        },
    );
    waiting(&Gateway::default(), 5, &sim)
        .call(Priority::Lead, "", 100, 1)
        .await
        .unwrap_err();
    assert_eq!(sim.seen.lock().refused, 5);
}

#[tokio::test(start_paused = true)]
async fn a_long_hint_is_waited_for_if_there_is_time() {
    for (hint, works) in [(900.0, true), (3_600.0, false)] {
        let sim = down_for(1.0, too_many(Some(hint)));
        let outcome = waiting(&Gateway::default(), 5, &sim)
            .call(Priority::Lead, "", 0, 1)
            .await;
        assert_eq!((outcome.is_ok(), sim.seconds() >= 900.0), (works, works));
    }
}

#[tokio::test(start_paused = true)]
async fn a_call_that_does_not_wait_fails_soon_behind_those_that_do() {
    let gateway = Gateway::default();
    let sim = down_for(f64::MAX, ModelError::new(ErrorKind::Transient, ""));
    let _waiting = waiting(&gateway, 5, &sim).start_many(50, "", 100);
    sleep(ms(300_000)).await;
    assert_eq!(
        successes(User::new(&gateway, 5, &sim).start_many(20, "", 100)).await,
        0
    );
    assert!(sim.seconds() < 321.0, "{} s", sim.seconds());
}
