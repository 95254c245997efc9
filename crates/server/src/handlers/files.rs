//! Files into and out of a user's workspace.

use axum::{
    Extension, Json,
    body::Body,
    extract::State,
    http::header,
    response::{IntoResponse, Response},
};
use depute::{Error, User, text};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Deserialize, Serialize};
use tokio::io::AsyncReadExt;
use tokio_util::io::ReaderStream;
use utoipa::{IntoParams, ToSchema};

use crate::{
    app::{App, Limited},
    error::Result,
    extract::{Path, read_body},
};

const CHUNK_BYTES: usize = 64 << 10;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub struct FilePath {
    /// From the workspace's root. Its slashes may be percent-encoded or not.
    path: String,
}

/// A file's bytes.
#[derive(ToSchema)]
#[schema(value_type = String, format = Binary)]
pub struct FileContent(Vec<u8>);

/// Download a file of your workspace
#[utoipa::path(
    get,
    path = "/v1/files/{*path}",
    params(FilePath),
    responses((status = OK, body = FileContent, content_type = "application/octet-stream")),
)]
pub async fn download(
    Extension(user): Extension<User>,
    Path(wanted): Path<FilePath>,
) -> Result<impl IntoResponse> {
    let (file, path) = user.open_file(&wanted.path).await?;
    as_download(file, &path)
}

pub fn as_download(file: std::fs::File, path: &str) -> Result<Response> {
    let length = file
        .metadata()
        .map_err(|error| Error::Unavailable(text!("http-unreadable-file", path, cause = error)))?
        .len();
    let name = utf8_percent_encode(
        path.rsplit('/').next().unwrap_or_default(),
        NON_ALPHANUMERIC,
    );
    // An agent wrote it, so a browser must save it and never show it as a page of this origin.
    let headers = [
        (header::CONTENT_TYPE, "application/octet-stream".into()),
        (
            header::CONTENT_DISPOSITION,
            format!("attachment; filename*=UTF-8''{name}"),
        ),
        (header::CONTENT_LENGTH, length.to_string()),
    ];
    let content =
        ReaderStream::with_capacity(tokio::fs::File::from_std(file).take(length), CHUNK_BYTES);
    Ok((headers, Body::from_stream(content)).into_response())
}

/// A file that has been stored.
#[derive(Serialize, ToSchema)]
pub struct Uploaded {
    /// What to name among a message's `attachments`.
    path: String,
}

/// Write a file into your workspace, replacing any that is there
#[utoipa::path(
    put,
    path = "/v1/files/{*path}",
    params(FilePath),
    request_body(content = Option<FileContent>, content_type = "application/octet-stream"),
    responses((status = OK, body = Uploaded)),
)]
pub async fn upload(
    State(app): State<App>,
    Extension(user): Extension<User>,
    Path(FilePath { path }): Path<FilePath>,
    body: Body,
) -> Result<Json<Uploaded>> {
    let _permit = app
        .limits
        .acquire(&user, Limited::Uploads, app.config.max_uploads_per_user)?;
    let content = FileContent(read_body(&app, body, app.config.max_file_bytes.get()).await?);
    Ok(Json(Uploaded {
        path: user.put_file(&path, content.0).await?,
    }))
}
