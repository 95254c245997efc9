//! Times the real program against a scripted provider. `cargo bench -p depute-cli -- NAME…` runs some of the workloads.
//!
//! `DEPUTE_BENCH_PEER` names a peer to run beside it, `DEPUTE_BENCH_RUNS` the runs to take the median of, and
//! `DEPUTE_BENCH_SOAK_MINUTES` the length of `soak`. Under `scripts/with-postgres`, `postgres` runs too. Linux only.

mod load;
mod setting;
mod single;
mod soak;

use load::Shape;

type Figures = Vec<(&'static str, f64)>;

const CHURN: Shape = Shape {
    users: 10,
    leads: 40,
    fan: 8,
    steps: 10,
    ms: 0,
    format: "chat",
    postgres: false,
};
const SWARM: Shape = Shape {
    leads: 50,
    fan: 20,
    steps: 4,
    ms: 1_500,
    ..CHURN
};
const LONG: Shape = Shape {
    users: 1,
    leads: 4,
    fan: 2,
    steps: 80,
    ..CHURN
};

/// A name that ends in `-x10` is the same workload at ten times the size.
async fn measure(name: &str) -> Option<Figures> {
    let (name, scale) = name
        .strip_suffix("-x10")
        .map_or((name, 1), |name| (name, 10));
    let peer = std::env::var("DEPUTE_BENCH_PEER").ok();
    let has_postgres = std::env::var("DEPUTE_TEST_DATABASE_URL").is_ok();
    let churn = Shape {
        leads: CHURN.leads * scale,
        ..CHURN
    };
    let long = Shape {
        steps: LONG.steps * scale,
        ..LONG
    };
    let swarm = Shape {
        leads: SWARM.leads * scale,
        ..SWARM
    };
    Some(match name {
        "start" => single::start().await,
        "fanout" => single::fanout().await,
        "churn" => load::load(churn).await,
        "churn-peer" => load::peer(&peer?, churn).await,
        "library" => load::library(churn).await,
        "run" => single::wide(100 * scale).await,
        "responses" => {
            load::load(Shape {
                format: "responses",
                ..churn
            })
            .await
        }
        "messages" => {
            load::load(Shape {
                format: "messages",
                ..churn
            })
            .await
        }
        "postgres" if has_postgres => {
            load::load(Shape {
                postgres: true,
                ..churn
            })
            .await
        }
        "long" => load::load(long).await,
        "long-peer" => load::peer(&peer?, long).await,
        "swarm" => load::load(swarm).await,
        "swarm-peer" => load::peer(&peer?, swarm).await,
        "crowded" => load::crowded().await,
        "neighbour" => load::neighbour().await,
        "listeners" => load::listeners(10 * scale).await,
        "at-rest" => load::at_rest(10_000 * scale).await,
        "resume" => single::long_session(10 * scale).await,
        "chat" => load::long_chat(10 * scale).await,
        "repository" => single::repository(5_000 * scale).await,
        "reviews" => single::reviews(50 * scale).await,
        "history" => single::history(100_000 * scale as u64).await,
        "soak" => {
            soak::soak(
                std::env::var("DEPUTE_BENCH_SOAK_MINUTES")
                    .ok()?
                    .parse()
                    .ok()?,
            )
            .await
        }
        _ => return None,
    })
}

const ALL: &str = "start fanout churn churn-peer churn-x10 library library-x10 run run-x10 responses responses-x10 messages \
                   messages-x10 postgres postgres-x10 long long-peer long-x10 swarm swarm-peer swarm-x10 crowded neighbour \
                   listeners listeners-x10 at-rest resume resume-x10 chat chat-x10 repository repository-x10 reviews reviews-x10 history";

#[tokio::main]
async fn main() {
    rlimit::increase_nofile_limit(u64::MAX).unwrap();
    let named: Vec<String> = std::env::args()
        .skip(1)
        .filter(|word| !word.starts_with('-'))
        .collect();
    let names = if named.is_empty() {
        ALL.split_whitespace().map(str::to_owned).collect()
    } else {
        named
    };
    let runs: usize = std::env::var("DEPUTE_BENCH_RUNS").map_or(3, |runs| runs.parse().unwrap());
    for name in names {
        let mut all = Vec::new();
        for _ in 0..runs {
            all.extend(measure(&name).await);
        }
        let median = |(index, (figure, _)): (usize, &(&str, f64))| {
            format!("{figure} {:.3}", median(all.iter().map(|run| run[index].1)))
        };
        let figures = all.first().map_or(vec!["not run".into()], |first| {
            first.iter().enumerate().map(median).collect()
        });
        println!("{name:15} {}", figures.join(", "));
    }
}

fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
