//! What the handlers' own descriptions leave unsaid in the OpenAPI document.

use serde_json::{Map, Value, json};
use utoipa::OpenApi;

#[derive(OpenApi)]
#[openapi(
    info(title = "depute", description = "Sessions with a lead agent that hands work to sub-agents."),
    components(schemas(crate::error::Failure, depute::Detail, depute::Text, depute::Argument)),
    security(("token" = [])),
)]
struct Outline;

pub fn outline() -> utoipa::openapi::OpenApi {
    Outline::openapi()
}

pub fn document(description: &utoipa::openapi::OpenApi) -> String {
    let mut document = json!(description);
    document["components"]["securitySchemes"] = json!({
        "token": { "type": "http", "scheme": "bearer", "description": "From `depute user add`." },
        "metrics_token": { "type": "http", "scheme": "bearer", "description": "From `[server]` in config.toml." },
    });
    let paths = document["paths"]
        .as_object_mut()
        .map(std::mem::take)
        .unwrap_or_default();
    let paths = paths
        .into_iter()
        .map(|(path, item)| (path.replace("{*", "{"), with_failures(item)));
    document["paths"] = paths.collect::<Map<_, _>>().into();
    document.to_string()
}

fn with_failures(mut item: Value) -> Value {
    let content =
        json!({ "application/json": { "schema": { "$ref": "#/components/schemas/Failure" } } });
    for operation in item.as_object_mut().into_iter().flat_map(Map::values_mut) {
        operation["responses"]["4XX"] =
            json!({ "description": "The request is at fault.", "content": content });
        operation["responses"]["5XX"] =
            json!({ "description": "The server or the work failed.", "content": content });
    }
    item
}
