//! What a format uses to write its messages.

use std::{
    borrow::Cow,
    ops::{Deref, DerefMut},
};

use depute_core::message::{Content, Prefix, Reply, ToolSpec};
use serde_json::Value;

use super::{json::Json, schema, settings::ModelSettings};
use crate::{
    encoded::{Encoded, Role},
    quirks::Quirk,
};

/// One call's result.
pub(crate) struct CallResult<'a> {
    pub call_id: &'a str,
    pub content: Cow<'a, Content>,
    pub failed: bool,
}

/// Where a format writes its messages.
pub(crate) struct Writer<'a> {
    json: Json<'a>,
    encoded: &'a Encoded,
    pub model: &'a ModelSettings,
}

impl<'a> Writer<'a> {
    pub fn new(bytes: &'a mut Vec<u8>, encoded: &'a Encoded, model: &'a ModelSettings) -> Self {
        Self {
            json: Json(bytes),
            encoded,
            model,
        }
    }

    /// What this model needs sent back with a reply, if it wrote the reply.
    pub fn native<'r>(&self, reply: &'r Reply) -> Option<&'r Value> {
        let is_accepted = self.encoded.messages >= self.encoded.no_reasoning_before;
        reply
            .native
            .as_ref()
            .filter(|native| is_accepted && native.model == self.model.id)
            .map(|native| &native.data)
    }

    /// Writes the id under which a call of the latest reply goes on the wire.
    pub fn call_id(&mut self, id: &str) -> &mut Self {
        self.json.value(self.encoded.ids.on_wire(id));
        self
    }

    pub fn has_quirk(&self, quirk: Quirk) -> bool {
        self.encoded.quirks.has(quirk)
    }

    /// Who wrote the message before the one that is being written.
    pub fn last_role(&self) -> Option<Role> {
        self.encoded.last_role
    }
}

impl<'a> Deref for Writer<'a> {
    type Target = Json<'a>;

    fn deref(&self) -> &Json<'a> {
        &self.json
    }
}

impl DerefMut for Writer<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.json
    }
}

/// Writes the field that lists the tools, and a comma, if there are any. `write` adds one to the list.
pub(super) fn write_tools(
    out: &mut Writer<'_>,
    prefix: &Prefix,
    write: impl Fn(&mut Json<'_>, &ToolSpec),
) {
    if !prefix.tools.is_empty() {
        out.raw(r#""tools":["#);
        for tool in &prefix.tools {
            if out.has_quirk(Quirk::SimpleSchemas) {
                write(
                    out,
                    &ToolSpec {
                        parameters: schema::simplify(&tool.parameters).into(),
                        ..tool.clone()
                    },
                );
            } else {
                write(out, tool);
            }
        }
        out.raw("],");
    }
}

/// The key is hashed, because OpenAI takes at most 64 characters and need not learn a session's name.
pub(super) fn write_cache_key(out: &mut Json<'_>, key: &str) {
    if !key.is_empty() {
        out.raw(r#","prompt_cache_key":"#).value(&format!(
            "{:016x}",
            xxhash_rust::xxh3::xxh3_64(key.as_bytes())
        ));
    }
}
