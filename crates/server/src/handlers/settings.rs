//! A user's settings, their schema and the personal model.

use std::collections::BTreeMap;

use axum::{Extension, Json, extract::State, http::StatusCode};
use depute::{
    PersonalModel, PersonalModelInfo, User,
    core::settings::{Field, Kind, SCHEMA, Settings},
};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::{
    PartialSchema, ToSchema,
    openapi::{
        ObjectBuilder, RefOr, Schema,
        schema::{AdditionalProperties, SchemaType, Type},
    },
};

use crate::{app::App, error::Result, extract::Payload};

/// Get your settings, as they are in force
#[utoipa::path(get, path = "/v1/settings", responses((status = OK, body = Settings)))]
pub async fn get_settings(Extension(user): Extension<User>) -> Result<Json<Settings>> {
    Ok(Json(user.settings().await?))
}

#[derive(Deserialize)]
pub struct SettingsChanges(Map<String, Value>);

impl ToSchema for SettingsChanges {}

impl PartialSchema for SettingsChanges {
    fn schema() -> RefOr<Schema> {
        let or_null =
            |kind| ObjectBuilder::new().schema_type(SchemaType::from_iter([kind, Type::Null]));
        let values = |kind| match kind {
            Kind::Limit { max, .. } => or_null(Type::Integer).minimum(Some(0)).maximum(Some(max)),
            Kind::Choice { options, .. } => {
                let words = options.iter().map(|(word, _)| Value::from(*word));
                or_null(Type::String).enum_values(Some(words.chain([Value::Null])))
            }
            Kind::Model => or_null(Type::String),
        };
        let changes = ObjectBuilder::new()
            .description(Some("The settings to change. Null restores a default."))
            .additional_properties(Some(AdditionalProperties::FreeForm(false)));
        let add = |changes: ObjectBuilder, field: &Field| {
            changes.property(
                field.key,
                values(field.kind).description(Some(field.label.text().as_str())),
            )
        };
        SCHEMA.iter().fold(changes, add).into()
    }
}

/// Change all of these settings or none; work under way follows at once
#[utoipa::path(patch, path = "/v1/settings", request_body = SettingsChanges, responses((status = OK, body = Settings)))]
pub async fn change_settings(
    Extension(user): Extension<User>,
    Payload(changes): Payload<SettingsChanges>,
) -> Result<Json<Settings>> {
    Ok(Json(user.change_settings(changes.0).await?))
}

/// All that a form for the settings needs.
#[derive(Serialize, ToSchema)]
pub struct SettingsSchema {
    /// Every setting.
    fields: Vec<Field>,
    /// The shared models to offer, the operator's first.
    models: Vec<String>,
    /// What a user who has chosen nothing gets on this server.
    defaults: Settings,
    /// The most that the operator allows a limit to be, by its key. Such a limit cannot be 0.
    ceilings: BTreeMap<String, u64>,
}

/// Get the settings' labels, types, options, defaults and ceilings
#[utoipa::path(get, path = "/v1/settings/schema", responses((status = OK, body = SettingsSchema)))]
pub async fn get_settings_schema(State(app): State<App>) -> Json<SettingsSchema> {
    let config = app.runtime.config();
    let ceiling = |(key, most): (&String, &Value)| {
        Some((key.clone(), most.as_u64().filter(|most| *most != 0)?))
    };
    Json(SettingsSchema {
        fields: SCHEMA.to_vec(),
        models: app.runtime.model_choices(),
        defaults: Settings::resolve(&Map::new(), &config.defaults, &config.ceilings),
        ceilings: config.ceilings.iter().filter_map(ceiling).collect(),
    })
}

/// Get your own model without its key, or null if you use the shared one
#[utoipa::path(get, path = "/v1/settings/personal-model", responses((status = OK, body = Option<PersonalModelInfo>)))]
pub async fn get_personal_model(
    Extension(user): Extension<User>,
) -> Result<Json<Option<PersonalModelInfo>>> {
    Ok(Json(user.personal_model().await?))
}

/// Have all your calls use your own model; this makes no call
#[utoipa::path(
    put,
    path = "/v1/settings/personal-model",
    request_body = PersonalModel,
    responses((status = OK, body = PersonalModelInfo)),
)]
pub async fn set_personal_model(
    Extension(user): Extension<User>,
    Payload(model): Payload<PersonalModel>,
) -> Result<Json<PersonalModelInfo>> {
    let info = PersonalModelInfo {
        model: model.model.clone(),
        base_url: model.base_url.clone(),
    };
    user.set_personal_model(Some(model)).await?;
    Ok(Json(info))
}

/// Forget your own model, and go back to the shared one
#[utoipa::path(delete, path = "/v1/settings/personal-model", responses((status = NO_CONTENT)))]
pub async fn delete_personal_model(Extension(user): Extension<User>) -> Result<StatusCode> {
    user.set_personal_model(None).await?;
    Ok(StatusCode::NO_CONTENT)
}
