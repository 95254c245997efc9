//! The whole process's figures for Prometheus. No series names a user, or anything that a user typed.

use std::{collections::BTreeMap, fmt};

use axum::{
    extract::State,
    http::{HeaderMap, header},
    response::IntoResponse,
};
use depute::{LaneFigures, RuntimeFigures, sha256, text};
use prometheus_client::{
    collector::Collector,
    encoding::{DescriptorEncoder, NoLabelSet, text::encode},
    metrics::MetricType::{self, Counter, Gauge},
    registry::Registry,
};

use crate::{
    app::App,
    auth,
    error::{ErrorCode, Failure, Result},
};

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

type Total = fn(&LaneFigures) -> f64;

const LANE_METRICS: [(&str, &str, MetricType, Total); 10] = [
    (
        "calls_in_flight",
        "Model requests under way.",
        Gauge,
        |lane| lane.in_flight as f64,
    ),
    (
        "calls_waiting",
        "Model calls that wait for room.",
        Gauge,
        |lane| lane.waiting as f64,
    ),
    ("calls", "Model calls that got a reply.", Counter, |lane| {
        lane.calls as f64
    }),
    (
        "requests",
        "Model requests started, retries included.",
        Counter,
        |lane| lane.queue_count as f64,
    ),
    (
        "queue_seconds",
        "Time that those requests waited for room.",
        Counter,
        |lane| lane.queue_seconds,
    ),
    (
        "rejections",
        "Requests that a provider had no room for (429).",
        Counter,
        |lane| lane.rejections as f64,
    ),
    (
        "input_tokens",
        "Input tokens, cached ones included.",
        Counter,
        |lane| lane.usage.input as f64,
    ),
    (
        "cached_tokens",
        "Input tokens read from a provider's cache.",
        Counter,
        |lane| lane.usage.cached as f64,
    ),
    ("output_tokens", "Output tokens.", Counter, |lane| {
        lane.usage.output as f64
    }),
    (
        "cost_dollars",
        "Cost, where it is known.",
        Counter,
        |lane| lane.usage.nanodollars.unwrap_or(0) as f64 / 1e9,
    ),
];

/// Get the server's metrics, with the operator's token
#[utoipa::path(
    get,
    path = "/metrics",
    security(("metrics_token" = [])),
    responses((status = OK, body = String, content_type = "application/openmetrics-text")),
)]
pub async fn get_metrics(State(app): State<App>, headers: HeaderMap) -> Result<impl IntoResponse> {
    // Comparing hashes keeps the time taken from telling how much of a guess was right.
    let expected = app.config.metrics_token.as_deref().map(sha256);
    if expected.is_none() || auth::bearer(&headers).map(sha256) != expected {
        let cure = text!("http-metrics-token");
        return Err(Failure::new(ErrorCode::Unauthorized, cure));
    }
    let mut registry = Registry::with_prefix("depute");
    let mut body = String::new();
    registry.register_collector(Box::new(Snapshot {
        figures: app.runtime.figures(),
        offered: app.runtime.model_choices(),
    }));
    encode(&mut body, &registry).map_err(|_| Failure::internal())?;
    Ok(([(header::CONTENT_TYPE, OPEN_METRICS)], body))
}

#[derive(Debug)]
struct Snapshot {
    figures: RuntimeFigures,
    offered: Vec<String>,
}

impl Collector for Snapshot {
    fn encode(&self, mut encoder: DescriptorEncoder) -> fmt::Result {
        let RuntimeFigures {
            lanes,
            providers,
            census,
        } = &self.figures;
        let mut family = |name, help, kind: MetricType, label, series: Vec<(String, f64)>| {
            let mut metric = encoder.encode_descriptor(name, help, None, kind)?;
            series.into_iter().try_for_each(|(value, number)| {
                let labels = [(label, value)];
                let mut series = metric.encode_family(&labels)?;
                match kind {
                    Counter => series.encode_counter::<NoLabelSet, _, u64>(&number, None),
                    _ => series.encode_gauge(&number),
                }
            })
        };
        for (name, help, kind, total) in LANE_METRICS {
            let add =
                |(shared, personal), (one, own): &_| (shared + total(one), personal + total(own));
            let (shared, personal) = lanes.iter().fold((0.0, 0.0), add);
            family(
                name,
                help,
                kind,
                "key",
                vec![("shared".into(), shared), ("personal".into(), personal)],
            )?;
        }
        let shared = providers
            .iter()
            .filter(|provider| !provider.personal && self.offered.contains(&provider.model));
        let limits: BTreeMap<_, _> = shared
            .map(|provider| (provider.model.clone(), provider.limit as f64))
            .collect();
        family(
            "learned_limit",
            "Calls at once that a model takes.",
            Gauge,
            "model",
            limits.into_iter().collect(),
        )?;
        let runs = census
            .runs
            .iter()
            .map(|(status, count)| (status.to_string(), *count as f64));
        family(
            "runs",
            "Runs that have ended.",
            Counter,
            "outcome",
            runs.collect(),
        )?;
        family(
            "sessions",
            "Sessions at work.",
            Gauge,
            "state",
            vec![("working".into(), census.sessions as f64)],
        )?;
        let subagents = [
            ("working", census.subagents),
            ("queued", census.queued_subagents),
        ];
        let subagents = subagents.map(|(state, count)| (state.into(), count as f64));
        family(
            "subagents",
            "Sub-agents at work or waiting for a slot.",
            Gauge,
            "state",
            subagents.into(),
        )
    }
}
