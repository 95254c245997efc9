use depute_models::Allowance;
use futures_util::future::join_all;
use tokio::sync::Semaphore;

use super::*;

/// A lead, then `fan` sub-agents of four calls each, `at_once` at a time, then the lead again.
async fn session(user: User, fan: usize, at_once: usize, millis: u64) {
    let slots = Semaphore::new(at_once);
    user.call(Priority::Lead, "", 200, 1).await.unwrap();
    join_all((0..fan).map(|_| async {
        let _slot = slots.acquire().await;
        for _ in 0..4 {
            user.call(Priority::SubAgent, "", millis + fastrand::u64(..4), 1)
                .await
                .unwrap();
        }
    }))
    .await;
    user.call(Priority::Lead, "", 200, 1).await.unwrap();
}

fn assert_near_ideal(sim: &Sim, ideal: f64, most_refused: usize) {
    let ratio = sim.seconds() / ideal;
    let refused = sim.seen.lock().refused;
    println!("{ratio:.3} of the ideal time, {refused} rejections");
    assert!(
        ratio <= 1.15 && refused <= most_refused,
        "{ratio:.3} of the ideal time, {refused} rejections"
    );
}

#[tokio::test(start_paused = true)]
async fn eight_users_share_a_provider_that_admits_eight() {
    for seed in 0..20 {
        let gateway = Gateway::default();
        let sim = Sim::admitting(|_| 8);
        fastrand::seed(seed);
        join_all((0..8).map(|_| tokio::spawn(session(User::new(&gateway, 5, &sim), 6, 5, 200))))
            .await;
        assert_near_ideal(&sim, 5.2, 15);
        assert_eq!(
            (gateway.learned_limit(&sim.info), gateway.figures()[0].calls),
            (Some(8), 208)
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_provider_with_room_takes_a_thousand_at_once() {
    let gateway = Gateway::default();
    let sim = Sim::roomy();
    let users = [(); 10].map(|()| User::new(&gateway, 0, &sim));
    join_all((0..50).map(|n| tokio::spawn(session(users[n % 10].clone(), 20, 20, 1500)))).await;
    assert_eq!(sim.seen.lock().peak, 1000);
    assert!(sim.seconds() < 6.4 * 1.03, "{}", sim.seconds());
}

#[tokio::test(start_paused = true)]
async fn later_waves_remember_the_limit() {
    let sim = Sim::admitting(|_| 2);
    let user = User::alone(8, &sim);
    let mut refused = Vec::new();
    for _ in 0..4 {
        assert_eq!(successes(user.start_many(8, "", 200)).await, 8);
        refused.push(sim.seen.lock().refused);
    }
    assert!(refused[3] - refused[0] <= 3, "{refused:?}");
}

#[tokio::test(start_paused = true)]
async fn the_limit_follows_a_capacity_that_changes() {
    let sim = Sim::admitting(|second| [20, 4, 60, 10][(second as usize / 60).min(3)]);
    let calls = 60 * (20 + 4 + 60 + 10) / 2;
    assert_eq!(
        successes(User::alone(0, &sim).start_many(calls, "", 2000)).await,
        calls
    );
    assert_near_ideal(&sim, 240.0, calls / 15);
}

#[tokio::test(start_paused = true)]
async fn a_stray_rejection_does_not_hold_back_later_work() {
    let sim = Sim::new(|it| {
        if it.number == 0 {
            Err(too_many(Some(1.0)))
        } else {
            Ok(RateHints::default())
        }
    });
    let user = User::alone(0, &sim);
    user.call(Priority::Lead, "", 200, 1).await.unwrap();
    assert_eq!(successes(user.start_many(100, "", 3000)).await, 100);
    assert_near_ideal(&sim, 4.2, 1);
}

/// A provider that allows so much a minute, refilled steadily or all at once, and may say so in its headers.
fn metered(limit: u64, of_tokens: bool, steady: bool, headers: bool) -> Arc<Sim> {
    let size = limit as f64;
    let mut level = limit as f64;
    let mut last = 0.0_f64;
    Sim::new(move |it| {
        let minutes = if steady {
            (it.seconds - last) / 60.0
        } else {
            (it.seconds / 60.0).floor() - (last / 60.0).floor()
        };
        level = (level + minutes * size).min(size);
        last = it.seconds;
        let cost = if of_tokens { it.tokens as f64 } else { 1.0 };
        let admitted = level >= cost;
        level -= if admitted { cost } else { 0.0 };
        let until = |amount: f64| {
            if steady {
                (amount - level) / size * 60.0
            } else {
                60.0 - it.seconds % 60.0
            }
        };
        let allowance = headers.then(|| Allowance {
            limit,
            remaining: level as u64,
            reset: Duration::from_secs_f64(until(size)),
        });
        let rate = RateHints {
            requests: allowance.filter(|_| !of_tokens),
            tokens: allowance.filter(|_| of_tokens),
        };
        if admitted {
            Ok(rate)
        } else {
            Err(ModelError {
                rate,
                ..too_many(Some(until(cost).ceil()))
            })
        }
    })
}

#[tokio::test(start_paused = true)]
async fn limits_by_the_minute_are_used_in_full() {
    for case in 0..8 {
        let [of_tokens, steady, headers] = [case & 1 != 0, case & 2 != 0, case & 4 != 0];
        let sim = metered(
            if of_tokens { 200_000 } else { 200 },
            of_tokens,
            steady,
            headers,
        );
        let user = User::alone(0, &sim);
        let agents = (0..50).map(|_| async {
            for _ in 0..19 {
                user.call(
                    Priority::SubAgent,
                    "",
                    fastrand::u64(1000..3000),
                    fastrand::u64(500..1500),
                )
                .await
                .unwrap();
            }
        });
        join_all(agents).await;
        print!("tokens {of_tokens}, steady {steady}, headers {headers}: ");
        // The first minute's worth is there at the start.
        assert_near_ideal(
            &sim,
            if steady { 227.0 } else { 246.0 },
            if headers { 150 } else { 600 },
        );
    }
}
