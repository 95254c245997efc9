//! Rewrites a tool's schema in the small part of JSON Schema that Moonshot's API takes.
//!
//! There every schema is one of three things: a type with that type's keywords, an `anyOf`, or a bare `$ref` into
//! `$defs`. The result may accept more than the original does, as the tool still checks its arguments.

use serde_json::{Value, json};

use crate::config::Fields;

/// Past these limits a schema accepts any value. They also end the expansion of one that refers to itself.
const MAX_DEPTH: usize = 12;
const MAX_SCHEMAS: usize = 1000;
const ANY_TYPE: [&str; 6] = ["string", "number", "boolean", "object", "array", "null"];
/// Keywords that are copied as they are, by the type that they belong to.
const LIMITS: [(&str, &[&str]); 4] = [
    ("string", &["minLength", "maxLength", "pattern", "format"]),
    ("number", &["minimum", "maximum"]),
    ("integer", &["minimum", "maximum"]),
    ("array", &["minItems", "maxItems"]),
];
/// A property may not have one of these names.
const RESERVED_NAMES: [&str; 6] = [
    "",
    "$defs",
    "$ref",
    "anyOf",
    "required",
    "additionalProperties",
];

pub(super) fn simplify(root: &Value) -> Value {
    let mut rewriter = Rewriter {
        root,
        pointers: Vec::new(),
        schemas: 0,
    };
    let mut top = root.as_object().cloned().unwrap_or_default();
    top.entry("properties").or_insert(json!({}));
    top.insert("type".into(), "object".into());
    let mut simple = rewriter.rewrite(&top.into(), 0);
    let mut definitions = Fields::new();
    while let Some(pointer) = rewriter.pointers.get(definitions.len()) {
        let target = root.pointer(pointer).unwrap_or(&Value::Null);
        definitions.insert(
            definition_name(definitions.len()),
            rewriter.rewrite(target, 0),
        );
    }
    if !definitions.is_empty() {
        simple["$defs"] = definitions.into();
    }
    simple
}

fn definition_name(index: usize) -> String {
    format!("schema{index}")
}

struct Rewriter<'a> {
    root: &'a Value,
    /// What is referred to, in the order of the new `$defs`.
    pointers: Vec<String>,
    schemas: usize,
}

impl<'a> Rewriter<'a> {
    fn rewrite(&mut self, schema: &Value, depth: usize) -> Value {
        self.schemas += 1;
        let within_limits = depth <= MAX_DEPTH && self.schemas <= MAX_SCHEMAS;
        let mut fields = schema
            .as_object()
            .filter(|_| within_limits)
            .cloned()
            .unwrap_or_default();
        self.flatten(&mut fields);
        let mut simple = if let Some(reference) = self.reference(&fields) {
            reference
        } else if let Some(branches) =
            alternatives(&fields).filter(|_| !fields.contains_key("properties"))
        {
            let branches = branches.iter().map(|branch| {
                let mut branch = branch.as_object().cloned().unwrap_or_default();
                for keyword in ["type", "items"] {
                    if let Some(shared) = fields.get(keyword) {
                        branch.entry(keyword).or_insert_with(|| shared.clone());
                    }
                }
                self.rewrite(&branch.into(), depth + 1)
            });
            json!({ "anyOf": branches.collect::<Vec<_>>() })
        } else {
            let mut typed: Vec<_> = types(&fields)
                .into_iter()
                .map(|kind| self.typed(kind, &fields, depth))
                .collect();
            match typed.len() {
                0 => json!({ "type": ANY_TYPE }),
                1 => typed.remove(0),
                _ => json!({ "anyOf": typed }),
            }
        };
        if let Some(description) = fields.get("description").and_then(Value::as_str) {
            describe(&mut simple, description);
        }
        simple
    }

    /// Moves into `fields` what its `allOf` says. An object also takes the properties of its `$ref` and its alternatives.
    fn flatten(&self, fields: &mut Fields) {
        let parts = fields.shift_remove("allOf");
        let parts = parts
            .as_ref()
            .and_then(Value::as_array)
            .map_or(&[][..], Vec::as_slice);
        for part in parts {
            let target = self.target(part.get("$ref")).filter(|_| parts.len() > 1);
            absorb(fields, target.map_or(part, |(_, target)| target));
        }
        if fields.contains_key("properties") {
            if let Some((_, target)) = self.target(fields.get("$ref")) {
                absorb(fields, target);
            }
            fields.shift_remove("$ref");
            for branch in alternatives(fields).cloned().unwrap_or_default() {
                let branch = self
                    .target(branch.get("$ref"))
                    .map_or(&branch, |(_, target)| target);
                absorb(fields, &json!({ "properties": branch["properties"] }));
            }
        }
    }

    /// The pointer in a `$ref` and what it points at, if that is in this schema.
    fn target<'r>(&self, reference: Option<&'r Value>) -> Option<(&'r str, &'a Value)> {
        let pointer = reference?.as_str()?.strip_prefix('#')?;
        Some((pointer, self.root.pointer(pointer)?))
    }

    fn reference(&mut self, fields: &Fields) -> Option<Value> {
        let (pointer, _) = self.target(fields.get("$ref"))?;
        let index = self
            .pointers
            .iter()
            .position(|known| known == pointer)
            .unwrap_or_else(|| {
                self.pointers.push(pointer.to_owned());
                self.pointers.len() - 1
            });
        Some(json!({ "$ref": format!("#/$defs/{}", definition_name(index)) }))
    }

    /// What `fields` says of values of one type.
    fn typed(&mut self, kind: &str, fields: &Fields, depth: usize) -> Value {
        let mut simple = json!({ "type": kind });
        for (_, keywords) in LIMITS.iter().filter(|(owner, _)| *owner == kind) {
            for (keyword, limit) in fields
                .iter()
                .filter(|(keyword, _)| keywords.contains(&keyword.as_str()))
            {
                simple[keyword] = limit.clone();
            }
        }
        match kind {
            "object" => self.add_properties(&mut simple, fields, depth),
            "array" => {
                let items = match fields.get("prefixItems").or(fields.get("items")) {
                    Some(Value::Array(tuple)) => json!({ "anyOf": tuple }),
                    items => items.cloned().unwrap_or_default(),
                };
                simple["items"] = self.rewrite(&items, depth + 1);
            }
            _ => {
                let fits = |value: &&Value| {
                    type_of(value) == kind || (kind == "number" && value.is_number())
                };
                let choices: Vec<_> = choices(fields).iter().filter(fits).collect();
                if !choices.is_empty() {
                    simple["enum"] = json!(choices);
                }
                if let Some(default) = fields.get("default").filter(fits) {
                    simple["default"] = default.clone();
                }
            }
        }
        simple
    }

    fn add_properties(&mut self, simple: &mut Value, fields: &Fields, depth: usize) {
        let mut is_complete = true;
        if let Some(Value::Object(properties)) = fields.get("properties") {
            let allowed = properties
                .iter()
                .filter(|(name, _)| !RESERVED_NAMES.contains(&name.as_str()));
            let kept: Fields = allowed
                .map(|(name, schema)| (name.clone(), self.rewrite(schema, depth + 1)))
                .collect();
            is_complete = kept.len() == properties.len();
            let required = fields
                .get("required")
                .and_then(Value::as_array)
                .map_or(&[][..], Vec::as_slice);
            let required: Vec<_> = kept
                .keys()
                .filter(|name| required.iter().any(|other| other == *name))
                .collect();
            if !required.is_empty() {
                simple["required"] = json!(required);
            }
            simple["properties"] = kept.into();
        }
        match fields.get("additionalProperties").filter(|_| is_complete) {
            Some(allowed @ Value::Bool(_)) => simple["additionalProperties"] = allowed.clone(),
            Some(schema) => simple["additionalProperties"] = self.rewrite(schema, depth + 1),
            None => {}
        }
    }
}

/// Adds a description, which may stand neither beside a `$ref` nor on both an `anyOf` and one of its branches.
fn describe(simple: &mut Value, description: &str) {
    if simple.get("$ref").is_some() {
        *simple = json!({ "anyOf": [simple] });
    }
    let mut text = description.to_owned();
    for branch in simple
        .get_mut("anyOf")
        .and_then(Value::as_array_mut)
        .into_iter()
        .flatten()
    {
        if let Some(Value::String(more)) = branch
            .as_object_mut()
            .and_then(|branch| branch.shift_remove("description"))
        {
            text = format!("{text}\n{more}");
        }
    }
    simple["description"] = text.into();
}

/// Adds the keywords and properties of `other` that `fields` lacks.
fn absorb(fields: &mut Fields, other: &Value) {
    for (keyword, value) in other.as_object().into_iter().flatten() {
        match (
            keyword.as_str(),
            fields.entry(keyword).or_insert_with(|| value.clone()),
            value,
        ) {
            ("properties", Value::Object(known), Value::Object(more)) => {
                for (name, schema) in more {
                    known.entry(name).or_insert_with(|| schema.clone());
                }
            }
            ("required", Value::Array(known), Value::Array(more)) => {
                known.extend(more.iter().cloned())
            }
            _ => {}
        }
    }
}

fn alternatives(fields: &Fields) -> Option<&Vec<Value>> {
    fields
        .get("anyOf")
        .or(fields.get("oneOf"))?
        .as_array()
        .filter(|branches| !branches.is_empty())
}

fn choices(fields: &Fields) -> &[Value] {
    match (fields.get("const"), fields.get("enum")) {
        (Some(only), _) => std::slice::from_ref(only),
        (None, Some(Value::Array(choices))) => choices,
        _ => &[],
    }
}

/// The types that a schema declares, or else those that its keywords imply. None means any.
fn types(fields: &Fields) -> Vec<&str> {
    let declared = match fields.get("type") {
        Some(Value::Array(kinds)) => kinds.as_slice(),
        kind => kind.map_or(&[][..], std::slice::from_ref),
    };
    let is_type = |kind: &&str| *kind == "integer" || ANY_TYPE.contains(kind);
    let mut kinds: Vec<_> = declared
        .iter()
        .filter_map(Value::as_str)
        .filter(is_type)
        .collect();
    if kinds.is_empty() {
        let implied = [
            ("properties", "object"),
            ("items", "array"),
            ("prefixItems", "array"),
        ];
        kinds.extend(
            implied
                .iter()
                .filter(|(keyword, _)| fields.contains_key(*keyword))
                .map(|(_, kind)| *kind),
        );
        kinds.extend(choices(fields).iter().map(type_of));
    }
    kinds.sort_by_key(|kind| (*kind == "null", *kind));
    kinds.dedup();
    kinds
}

fn type_of(value: &Value) -> &str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_f64() => "number",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}
