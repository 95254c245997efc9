//! The people behind one token, for a front end such as Open WebUI that has a single key for all of them.

use axum::http::HeaderMap;
use depute::{Error, User, text};

use crate::{
    app::App,
    error::{Failure, Result},
    extract,
};

/// The one route on which a front end can speak for its users.
pub const CHAT_PATH: &str = "/v1/chat/completions";
const USER_ID: &str = "X-OpenWebUI-User-Id";

/// The user that a request of `caller` is for. Only a front end that the operator trusts can name another.
pub async fn user(app: &App, caller: User, headers: &HeaderMap) -> Result<User> {
    if app.person.is_some()
        || !app
            .config
            .trusted_front_ends
            .iter()
            .any(|name| name == caller.name())
    {
        return Ok(caller);
    }
    // Serving the request as the front end's own would put all its people in one workspace, unnoticed.
    let id = extract::header(headers, USER_ID)?
        .ok_or_else(|| Failure::invalid(text!("http-no-forwarded-user", header = USER_ID)))?;
    // An id has no dot, so the users of two front ends never get the same name.
    if !id
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
    {
        return Err(Failure::invalid(text!(
            "http-bad-forwarded-user",
            header = USER_ID
        )));
    }
    Ok(find_or_add(app, &format!("{}.{id}", caller.name())).await?)
}

async fn find_or_add(app: &App, name: &str) -> depute::Result<User> {
    // A person's first chat and its title come at the same moment, and neither may find a user who is half added.
    let _turn = app.adding_users.lock().await;
    match app.runtime.user(name).await {
        Err(Error::NotFound(_)) => {
            let added = app.runtime.add_user(name, None).await;
            // Another node may have been first.
            app.runtime
                .user(name)
                .await
                .map_err(|missing| added.err().unwrap_or(missing))
        }
        found => found,
    }
}
