//! The table of routes, and what is done around every request.

use std::time::Instant;

use axum::{
    Router,
    body::Bytes,
    extract::{MatchedPath, Request, State},
    http::{HeaderValue, Method, header},
    middleware::{self, Next},
    response::{IntoResponse, Response},
    routing::get,
};
use depute::{User, text};
use tower_http::catch_panic::CatchPanicLayer;
use utoipa_axum::{router::OpenApiRouter, routes};

use crate::{
    app::App,
    auth, cors,
    error::{ErrorCode, Failure},
    handlers::{
        account, approvals, changes, chat, console, events, files, goals, health, links, metrics,
        sessions, settings,
    },
    openapi,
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
        .route_layer(middleware::from_fn_with_state(
            app.clone(),
            auth::require_token,
        ))
        .routes(routes!(links::follow_link))
        .routes(routes!(health::get_health))
        .routes(routes!(health::get_readiness))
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
        .fallback(|| async { Failure::new(ErrorCode::NotFound, text!("http-no-route")) })
        .layer(middleware::from_fn_with_state(
            app.clone(),
            auth::refuse_foreign_hosts,
        ))
        .layer(CatchPanicLayer::custom(|_| {
            Failure::internal().into_response()
        }));
    if !app.config.allowed_origins.is_empty() && app.person.is_none() {
        router = router.layer(cors::layer(&app.config.allowed_origins));
    }
    router
        .layer(middleware::from_fn(secure_and_log))
        .layer(middleware::map_response_with_state(
            app.clone(),
            write_failure,
        ))
}

async fn wrong_method(method: Method) -> Failure {
    Failure::new(
        ErrorCode::MethodNotAllowed,
        text!("http-wrong-method", method = method.as_str()),
    )
}

/// Gives an error its body, in the words that are right for this server's callers.
async fn write_failure(State(app): State<App>, mut response: Response) -> Response {
    if let Some(failure) = response.extensions_mut().remove::<Failure>() {
        response.headers_mut().remove(header::CONTENT_LENGTH);
        *response.body_mut() = app.failure_json(failure).into();
    }
    response
}

/// Adds the safe headers, and logs the request. The log has the route's pattern and never the path, which holds a
/// user's own words.
async fn secure_and_log(request: Request, next: Next) -> Response {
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
