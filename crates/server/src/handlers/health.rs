//! Whether the server is alive, and ready for work.

use axum::{Json, extract::State};
use depute::text;
use serde::Serialize;
use utoipa::ToSchema;

use crate::{
    app::App,
    error::{ErrorCode, Failure},
};

/// Proof that the server answers.
#[derive(Serialize, ToSchema)]
pub struct Health {
    /// The version of depute.
    version: &'static str,
}

/// Check that the server answers
#[utoipa::path(get, path = "/healthz", security(()), responses((status = OK, body = Health)))]
pub async fn get_health() -> Json<Health> {
    Json(Health {
        version: env!("CARGO_PKG_VERSION"),
    })
}

/// Check that the server can do work: it is 503 while the database is down
#[utoipa::path(get, path = "/readyz", security(()), responses((status = OK, body = Health)))]
pub async fn get_readiness(State(app): State<App>) -> Result<Json<Health>, Failure> {
    if let Err(error) = app.runtime.check_database().await {
        // Anyone may ask, so the cause goes only to the log.
        tracing::warn!(%error, "not ready");
        return Err(Failure::new(
            ErrorCode::Unavailable,
            text!("http-not-ready"),
        ));
    }
    Ok(get_health().await)
}
