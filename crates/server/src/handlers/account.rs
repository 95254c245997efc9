//! What a user can learn about themselves.

use axum::{Extension, Json, extract::State};
use depute::{Roles, Text, User, UserFigures, fields};
use serde::Serialize;
use utoipa::ToSchema;

use crate::{app::App, error::Result};

/// The holder of a token.
#[derive(Serialize, ToSchema)]
pub struct Me {
    /// Their name.
    name: String,
    /// The folder that their agents work in.
    workspace: String,
    /// The model that their lead calls, if one can be used.
    model: Option<String>,
    /// Why none can.
    #[serde(flatten, with = "fields::model_problem")]
    #[schema(value_type = fields::ModelProblemText)]
    model_problem: Option<Text>,
    /// The largest file that they may upload.
    max_file_bytes: usize,
}

/// Find out whose token this is
#[utoipa::path(get, path = "/v1/me", responses((status = OK, body = Me)))]
pub async fn get_me(State(app): State<App>, Extension(user): Extension<User>) -> Json<Me> {
    let model = user.model().await;
    Json(Me {
        name: user.name().into(),
        workspace: user.workspace().display().to_string(),
        model_problem: model
            .as_ref()
            .err()
            .map(|error| app.text_for_caller(error.text())),
        model: model.ok(),
        max_file_bytes: app.config.max_file_bytes.get(),
    })
}

/// Get your live figures: calls, limits, tokens and runs
#[utoipa::path(get, path = "/v1/usage", responses((status = OK, body = UserFigures)))]
pub async fn get_usage(Extension(user): Extension<User>) -> Result<Json<UserFigures>> {
    Ok(Json(user.figures().await?))
}

/// List the roles of your workspace, and the problems of their files
#[utoipa::path(get, path = "/v1/roles", responses((status = OK, body = Roles)))]
pub async fn get_roles(Extension(user): Extension<User>) -> Result<Json<Roles>> {
    Ok(Json(user.roles().await?))
}
