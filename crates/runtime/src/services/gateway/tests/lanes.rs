use super::*;
use crate::services::gateway::Progress;

#[tokio::test(start_paused = true)]
async fn leads_go_first_without_starving_sub_agents() {
    let sim = Sim::roomy();
    let user = User::alone(1, &sim);
    let mut jobs = user.start_many(4, "s", 100);
    jobs.extend((0..7).map(|_| user.start(Priority::Lead, "L", 100)));
    successes(jobs).await;
    assert_eq!(sim.names(), "s L L L s L L L s L s");
}

#[tokio::test(start_paused = true)]
async fn freed_slots_go_round_the_users_however_much_each_has_queued() {
    let gateway = Gateway::default();
    let sim = Sim::with(
        ModelInfo {
            max_concurrent: Some(1),
            ..ModelInfo::new("sim/model")
        },
        |_| Ok(RateHints::default()),
    );
    let mut jobs = User::new(&gateway, 0, &sim).start_many(50, "a", 100);
    sleep(ms(150)).await;
    jobs.extend(User::new(&gateway, 0, &sim).start_many(3, "b", 100));
    jobs.extend(User::new(&gateway, 0, &sim).start_many(1, "c", 100));
    successes(jobs).await;
    assert!(
        sim.names().starts_with("a a b c a b a b a a"),
        "{}",
        sim.names()
    );
}

#[tokio::test(start_paused = true)]
async fn a_new_limit_holds_at_once() {
    let sim = Sim::roomy();
    let user = User::alone(5, &sim);
    let jobs: Vec<_> = (1..=20)
        .map(|n| user.start(Priority::SubAgent, "", 100 * n))
        .collect();
    sleep(ms(50)).await;
    user.lane.resize(2);
    sleep(ms(300)).await;
    assert_eq!(
        (sim.seen.lock().names.len(), user.lane.figures().in_flight),
        (5, 2)
    );
    user.lane.resize(7);
    let figures = user.lane.figures();
    assert_eq!(
        (figures.in_flight, figures.waiting, figures.calls),
        (7, 10, 3)
    );
    assert_eq!((successes(jobs).await, sim.seen.lock().peak), (20, 7));
}

#[tokio::test(start_paused = true)]
async fn a_users_shared_and_personal_calls_are_counted_apart() {
    let sim = Sim::roomy();
    let shared = User::alone(2, &sim);
    let personal = User {
        lane: shared.gateway.lane(true),
        ..shared.clone()
    };
    personal.lane.resize(3);
    successes(
        shared
            .start_many(9, "", 100)
            .into_iter()
            .chain(personal.start_many(9, "", 100)),
    )
    .await;
    assert_eq!(
        (sim.seen.lock().peak, shared.lane.figures().usage.input),
        (5, 9)
    );
}

#[tokio::test(start_paused = true)]
async fn a_keys_cap_covers_all_its_models() {
    let gateway = Gateway::default();
    let info = |id| ModelInfo {
        key_id: 7,
        key_max_concurrent: Some(3),
        ..ModelInfo::new(id)
    };
    let sims = ["sim/a", "sim/b"].map(|id| Sim::with(info(id), |_| Ok(RateHints::default())));
    let many = User::new(&gateway, 0, &sims[0]).start_many(27, "", 100);
    assert_eq!(
        successes(User::new(&gateway, 0, &sims[1]).start_many(3, "", 100)).await,
        3
    );
    assert!(
        sims[0].seconds() < 0.45,
        "the second model waited for the first one's whole queue"
    );
    assert_eq!(
        (successes(many).await, sims[0].born.elapsed()),
        (27, ms(1000))
    );
}

#[tokio::test(start_paused = true)]
async fn a_call_in_backoff_or_behind_a_paused_provider_holds_no_permit() {
    let paused = Sim::new(|it| {
        if it.seconds < 10.0 {
            Err(too_many(Some(10.0)))
        } else {
            Ok(RateHints::default())
        }
    });
    let user = User::alone(1, &paused);
    let stuck = user.start_many(5, "", 100);
    sleep(ms(100)).await;
    let other = User {
        sim: Sim::with(ModelInfo::new("other/model"), |_| Ok(RateHints::default())),
        ..user.clone()
    };
    other.call(Priority::SubAgent, "", 100, 1).await.unwrap();
    assert_eq!(
        (
            other.sim.born.elapsed(),
            user.lane.figures().recent_rejections
        ),
        (ms(100), 1)
    );
    assert_eq!((successes(stuck).await, paused.seen.lock().refused), (5, 1));
    sleep(ms(60_000)).await;
    assert_eq!(
        (
            user.lane.figures().rejections,
            user.lane.figures().recent_rejections
        ),
        (1, 0)
    );
}

#[tokio::test(start_paused = true)]
async fn progress_tells_of_each_wait_and_attempt() {
    let sim = Sim::new(|it| {
        if it.number == 1 {
            Err(ModelError::new(ErrorKind::Transient, "Oops."))
        } else {
            Ok(RateHints::default())
        }
    });
    let user = User::alone(1, &sim);
    user.start_many(1, "", 100);
    sleep(ms(1)).await;
    let prefix = Prefix {
        system: r#"["", 1, 1]"#.into(),
        tools: Vec::new(),
    };
    let mut seen = Vec::new();
    let mut observe = |progress: Progress<'_>| {
        seen.push(match progress {
            Progress::Backoff { error, .. } => error.to_string(),
            other => format!("{other:?}"),
        });
    };
    let mut encoded = Encoded::default();
    let terms = Terms {
        priority: Priority::Lead,
        timeout: Duration::ZERO,
        until: std::future::pending(),
    };
    let model = sim.model();
    let request = Request::new(&prefix, &[], &mut encoded);
    user.lane
        .call(terms, &model, request, &mut observe)
        .await
        .unwrap()
        .unwrap();
    assert_eq!(
        seen,
        ["Queued", "Started", "Oops.", "Started", "Text(\"done\")"]
    );
}

#[tokio::test(start_paused = true)]
async fn every_permit_returns_whatever_is_cancelled_or_resized() {
    for seed in 0..30 {
        let gateway = Gateway::default();
        let mut random = fastrand::Rng::with_seed(seed);
        let sims = ["sim/a", "sim/b"].map(|id| {
            let mut random = random.fork();
            Sim::with(
                ModelInfo {
                    key_id: 1,
                    key_max_concurrent: Some(6),
                    ..ModelInfo::new(id)
                },
                move |_| match random.u8(..12) {
                    0 => Err(too_many(None)),
                    1 => Err(ModelError::new(ErrorKind::Transient, "")),
                    2 => Err(ModelError::new(ErrorKind::Invalid, "")),
                    _ => Ok(RateHints::default()),
                },
            )
        });
        let lanes = [(); 3].map(|()| gateway.lane(false));
        let mut jobs: Vec<Job> = Vec::new();
        for _ in 0..300 {
            let lane = lanes[random.usize(..3)].clone();
            let user = User {
                gateway: gateway.clone(),
                lane,
                ..User::alone(0, &sims[random.usize(..2)])
            };
            match random.u8(..10) {
                0 => user.lane.resize(random.usize(..4)),
                1 | 2 if !jobs.is_empty() => jobs[random.usize(..jobs.len())].abort(),
                pick => jobs.push(user.start(
                    if pick < 5 {
                        Priority::Lead
                    } else {
                        Priority::SubAgent
                    },
                    "",
                    random.u64(..300),
                )),
            }
            let before = user.lane.figures();
            sleep(ms(random.u64(..40))).await;
            let after = user.lane.figures();
            let started = after.queue_count > before.queue_count;
            assert!(
                after.limit == 0 || after.in_flight <= after.limit || !started,
                "seed {seed}: {after:?}"
            );
            assert!(
                gateway
                    .figures()
                    .iter()
                    .map(|route| route.in_flight)
                    .sum::<usize>()
                    <= 6
            );
        }
        tokio::time::timeout(ms(600_000), successes(jobs))
            .await
            .expect("no call is left waiting");
        assert!(
            lanes
                .iter()
                .map(Lane::figures)
                .all(|lane| lane.in_flight + lane.waiting == 0)
        );
        assert!(
            gateway
                .figures()
                .iter()
                .all(|route| route.in_flight + route.waiting == 0)
        );
    }
}

#[tokio::test(start_paused = true)]
async fn ten_thousand_can_wait() {
    let sim = Sim::roomy();
    assert_eq!(
        successes(User::alone(5, &sim).start_many(10_000, "", 10)).await,
        10_000
    );
    assert_eq!((sim.seen.lock().peak, sim.born.elapsed()), (5, ms(20_000)));
}
