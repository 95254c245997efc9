//! The table of routes, and what is done around every request.

use std::time::Instant;

use axum::{
    Json, Router,
    body::Bytes,
    extract::{MatchedPath, Request, State},
    http::{HeaderValue, Method, header},
    middleware::{self, Next},
    response::{IntoResponse, Response},
    routing::get,
};
use depute::User;
use serde::Serialize;
use tower_http::catch_panic::CatchPanicLayer;
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};

use crate::{
    App, account, approvals, changes, chat, console, cors,
    error::{ErrorCode, Failure},
    events, files, gate, goals, links, metrics, openapi, personal, sessions, settings,
};

/// Unless a response says otherwise, a browser may not run it, frame it, guess its type or keep it.
const SAFE_HEADERS: [(header::HeaderName, &str); 3] = [
    (
        header::CONTENT_SECURITY_POLICY,
        "default-src 'none'; frame-ancestors 'none'; sandbox",
    ),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::CACHE_CONTROL, "no-store"),
];

pub fn router(app: &App) -> Router {
    let (router, description) = OpenApiRouter::with_openapi(openapi::outline())
        .routes(routes!(sessions::list_sessions))
        .routes(routes!(sessions::get_session, sessions::delete_session))
        .routes(routes!(sessions::send_message))
        .routes(routes!(sessions::cancel))
        .routes(routes!(sessions::resume))
        .routes(routes!(sessions::compact))
        .routes(routes!(changes::list_changes))
        .routes(routes!(changes::get_change))
        .routes(routes!(changes::undo))
        .routes(routes!(changes::redo))
        .routes(routes!(events::follow_events))
        .routes(routes!(events::follow_view))
        .routes(routes!(goals::get_goals))
        .routes(routes!(goals::get_diff))
        .routes(routes!(goals::review))
        .routes(routes!(goals::steer))
        .routes(routes!(files::download, files::upload))
        .routes(routes!(settings::get_settings, settings::change_settings))
        .routes(routes!(settings::get_settings_schema))
        .routes(routes!(
            settings::get_personal_model,
            settings::set_personal_model,
            settings::delete_personal_model
        ))
        .routes(routes!(approvals::list_approvals))
        .routes(routes!(approvals::decide_approval))
        .routes(routes!(account::get_me))
        .routes(routes!(account::get_usage))
        .routes(routes!(account::get_roles))
        .routes(routes!(chat::create_chat_completion))
        .routes(routes!(chat::list_models))
        .routes(routes!(chat::get_model))
        .route_layer(middleware::from_fn_with_state(app.clone(), gate::admit))
        .routes(routes!(links::follow_link))
        .routes(routes!(get_health))
        .routes(routes!(get_readiness))
        .routes(routes!(metrics::get_metrics))
        .split_for_parts();
    let document = Bytes::from(openapi::document(&description));
    let mut router = router
        .route(
            "/openapi.json",
            get(|| async { ([(header::CONTENT_TYPE, "application/json")], document) }),
        )
        .with_state(app.clone())
        .merge(console::pages())
        .method_not_allowed_fallback(wrong_method)
        .fallback(|| async {
            Failure::new(
                ErrorCode::NotFound,
                "There is no such route; see /openapi.json.",
            )
        })
        .layer(middleware::from_fn_with_state(
            app.clone(),
            personal::refuse_foreign_hosts,
        ))
        .layer(CatchPanicLayer::custom(|_| {
            Failure::internal().into_response()
        }));
    if !app.config.allowed_origins.is_empty() && app.person.is_none() {
        router = router.layer(cors::layer(&app.config.allowed_origins));
    }
    router.layer(middleware::from_fn(finish))
}

async fn wrong_method(method: Method) -> Failure {
    Failure::new(
        ErrorCode::MethodNotAllowed,
        format!("This route does not take {method}; see the Allow header."),
    )
}

/// Logs the route's pattern and never its path, which holds a user's own words.
async fn finish(request: Request, next: Next) -> Response {
    let began = Instant::now();
    let method = request.method().clone();
    let route = request.extensions().get::<MatchedPath>().cloned();
    let mut response = next.run(request).await;
    for (name, value) in SAFE_HEADERS {
        response
            .headers_mut()
            .entry(name)
            .or_insert(HeaderValue::from_static(value));
    }
    let route = route.as_ref().map(MatchedPath::as_str);
    let status = response.status().as_u16();
    let user = response.extensions().get::<User>().map(User::name);
    let ms = began.elapsed().as_millis() as u64;
    if method == Method::GET && response.status().is_success() {
        tracing::debug!(%method, route, status, user, ms, "request");
    } else {
        tracing::info!(%method, route, status, user, ms, "request");
    }
    response
}

/// Proof that the server answers.
#[derive(Serialize, ToSchema)]
struct Health {
    /// The version of depute.
    version: &'static str,
}

/// Check that the server answers
#[utoipa::path(get, path = "/healthz", security(()), responses((status = OK, body = Health)))]
async fn get_health() -> Json<Health> {
    Json(Health {
        version: env!("CARGO_PKG_VERSION"),
    })
}

/// Check that the server can do work: it is 503 while the database is down
#[utoipa::path(get, path = "/readyz", security(()), responses((status = OK, body = Health)))]
async fn get_readiness(State(app): State<App>) -> Result<Json<Health>, Failure> {
    if let Err(error) = app.runtime.check_database().await {
        // Anyone may ask, so the cause goes only to the log.
        tracing::warn!(%error, "not ready");
        return Err(Failure::new(
            ErrorCode::Unavailable,
            "The database cannot be used; see the server's log.",
        ));
    }
    Ok(get_health().await)
}
