//! What a wire format must provide.

use depute_core::message::{Content, Prefix, Reply};
use reqwest::header::HeaderMap;
use serde_json::Value;

use super::{
    draft::Draft,
    json::Json,
    layout,
    settings::ModelSettings,
    writer::{CallResult, Writer},
};
use crate::{Request, config::Fields, model::OnText, refusal::Failure};

/// A wire format. A request is a head, an open list of messages that only grows, and a tail of options.
pub(crate) trait Wire: Send + Sync {
    /// The endpoint's path, given the base URL's.
    fn path(&self, base: &str) -> String;

    fn headers(&self, key: &str) -> Vec<(&'static str, String)> {
        if key.is_empty() {
            Vec::new()
        } else {
            vec![("authorization", format!("Bearer {key}"))]
        }
    }

    /// Adds the headers that depend on the request.
    fn add_headers(&self, _: &ModelSettings, _: &Request<'_>, _: &mut HeaderMap) {}

    /// The options that every request has, as an object.
    fn options(&self, model: &ModelSettings) -> Value;

    /// The format's usual way to ask for an effort: `none`, `low`, `medium` or `high`.
    fn effort(&self, effort: &str) -> Value;

    /// Changes the options after all the settings have been merged into them.
    fn adjust(&self, _: &ModelSettings, _edited: bool, _: &mut Fields) {}

    /// Whether the format takes a call id of this shape.
    fn takes_id(&self, id: &str) -> bool {
        id.len() <= 64 && layout::is_plain(id)
    }

    /// Writes the fields that come from the prefix, each followed by a comma, and opens the list of messages.
    fn head(&self, out: &mut Writer<'_>, prefix: &Prefix);
    fn user(&self, out: &mut Writer<'_>, content: &Content);
    fn assistant(&self, out: &mut Writer<'_>, reply: &Reply);
    /// Writes all the results of one reply.
    fn results(&self, out: &mut Writer<'_>, results: &[CallResult<'_>]);
    /// Writes the fields that vary with the request, each after a comma.
    fn tail(&self, out: &mut Json<'_>, model: &ModelSettings, request: &Request<'_>);

    fn assembler(&self) -> Box<dyn Assembler>;
}

/// Builds one reply from its stream.
pub(crate) trait Assembler: Send {
    fn event(
        &mut self,
        data: &str,
        draft: &mut Draft,
        on_text: &mut OnText<'_>,
    ) -> Result<(), Failure>;
    /// Adds to `draft` what it has collected, once the stream has ended without an error.
    fn finish(self: Box<Self>, draft: &mut Draft);
}
