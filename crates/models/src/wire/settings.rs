//! What a wire format knows about the model that it writes a request for.

use crate::{ModelConfig, Request};

pub(crate) struct ModelSettings {
    /// As `provider/model`.
    pub id: String,
    /// The provider's own name for the model.
    pub name: String,
    pub config: ModelConfig,
    /// Whether the server is OpenAI's own, which takes fields that compatible servers may refuse.
    pub is_openai: bool,
}

impl ModelSettings {
    /// The tool that the model must call, if the request names one and the model supports that.
    pub fn forced_tool<'a>(&self, request: &Request<'a>) -> Option<&'a str> {
        let offered = |name: &&str| request.prefix.tools.iter().any(|tool| tool.name == *name);
        request
            .force_tool
            .filter(|_| self.config.force_tool == Some(true))
            .filter(offered)
    }
}
