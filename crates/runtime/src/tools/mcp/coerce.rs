//! Gives a call's arguments the types that the tool's schema asks for.

use serde_json::Value;

use crate::tools::arguments::unquote;

/// A schema may refer to itself, so only this many of its parts are looked at for one value.
const MAX_BRANCHES: usize = 256;

/// Changes only what `schema` would refuse, and leaves what cannot be converted for the server to report.
pub fn coerce(arguments: &mut Value, schema: &Value) {
    fit(arguments, &Shape::of(vec![schema], schema));
}

fn fit(value: &mut Value, shape: &Shape<'_>) {
    if let Some(text) = value.as_str().filter(|_| !shape.takes(value)) {
        let mut readings = [false, true]
            .into_iter()
            .filter_map(|as_list| unquote(text, as_list));
        match readings.find(|reading| shape.takes(reading)) {
            Some(reading) => *value = reading,
            None => return,
        }
    }
    match value {
        Value::Array(items) => {
            let shape = shape.inner(|schema| schema.get("items"));
            items.iter_mut().for_each(|item| fit(item, &shape));
        }
        Value::Object(fields) => fields.retain(|name, field| {
            let inner = shape.inner(|schema| schema["properties"].get(name));
            fit(field, &inner);
            let is_blank = field.is_null()
                || field.as_str().and_then(|text| unquote(text, false)) == Some(Value::Null);
            !is_blank || inner.takes(field) || shape.requires(name)
        }),
        _ => {}
    }
}

/// All the schemas that may describe one value, with references and alternatives followed.
struct Shape<'a> {
    branches: Vec<&'a Value>,
    root: &'a Value,
}

impl<'a> Shape<'a> {
    fn of(mut branches: Vec<&'a Value>, root: &'a Value) -> Self {
        let mut next = 0;
        while let Some(schema) = branches.get(next).filter(|_| next < MAX_BRANCHES) {
            branches.extend(parts(schema, root));
            next += 1;
        }
        Self { branches, root }
    }

    fn inner(&self, pick: impl Fn(&'a Value) -> Option<&'a Value>) -> Self {
        Self::of(
            self.branches.iter().copied().filter_map(pick).collect(),
            self.root,
        )
    }

    /// Whether the value's type is allowed. A schema that names no type allows any.
    fn takes(&self, value: &Value) -> bool {
        let takes = |schema: &&Value| match &schema["type"] {
            Value::Array(kinds) => kinds.iter().any(|kind| is_of(value, kind)),
            Value::Null => parts(schema, self.root).is_empty(),
            kind => is_of(value, kind),
        };
        self.branches.is_empty() || self.branches.iter().any(takes)
    }

    fn requires(&self, name: &str) -> bool {
        self.branches
            .iter()
            .filter_map(|schema| schema["required"].as_array())
            .flatten()
            .any(|known| known == name)
    }
}

/// The schemas that this one refers to or is made of.
fn parts<'a>(schema: &'a Value, root: &'a Value) -> Vec<&'a Value> {
    let named = schema["$ref"]
        .as_str()
        .and_then(|path| root.pointer(path.strip_prefix('#')?));
    let listed = ["allOf", "anyOf", "oneOf"]
        .into_iter()
        .filter_map(|keyword| schema[keyword].as_array());
    listed.flatten().chain(named).collect()
}

fn is_of(value: &Value, kind: &Value) -> bool {
    match kind.as_str().unwrap_or_default() {
        "null" => value.is_null(),
        "boolean" => value.is_boolean(),
        "integer" => value.is_i64() || value.is_u64(),
        "number" => value.is_number(),
        "array" => value.is_array(),
        "object" => value.is_object(),
        _ => value.is_string(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn strings_become_what_the_schema_asks_for_and_nothing_else_changes() {
        let of = |kind| json!({ "type": kind });
        let list_of = |items| json!({ "type": "array", "items": items });
        let row = json!({ "$ref": "#/$defs/Row" });
        let cases = [
            (of("integer"), json!("5"), Some(json!(5))),
            (of("integer"), json!("5.5"), Some(json!("5.5"))),
            (of("integer"), json!("many"), Some(json!("many"))),
            (of("integer"), json!(""), None),
            (of("integer"), json!(null), None),
            (of("boolean"), json!("false"), Some(json!(false))),
            (of("string"), json!("007"), Some(json!("007"))),
            (of("string"), json!(""), Some(json!(""))),
            (json!({}), json!("5"), Some(json!("5"))),
            (
                json!({ "type": ["number", "string"] }),
                json!("5"),
                Some(json!("5")),
            ),
            (
                json!({ "anyOf": [of("number"), of("null")] }),
                json!("1.5"),
                Some(json!(1.5)),
            ),
            (
                json!({ "anyOf": [of("number"), of("null")] }),
                json!(""),
                Some(json!(null)),
            ),
            (list_of(of("string")), json!("12"), Some(json!(["12"]))),
            (
                list_of(of("integer")),
                json!(r#"["1", 2]"#),
                Some(json!([1, 2])),
            ),
            (
                row.clone(),
                json!(r#"{"n": "1", "other": "2"}"#),
                Some(json!({ "n": 1, "other": "2" })),
            ),
            (
                list_of(row),
                json!([{ "n": "" }]),
                Some(json!([{ "n": "" }])),
            ),
            (
                json!({ "$ref": "#/$defs/Loop" }),
                json!("5"),
                Some(json!("5")),
            ),
        ];
        for (property, given, wanted) in cases {
            let definitions = json!({
                "Row": { "type": "object", "properties": { "n": of("integer") }, "required": ["n"] },
                "Loop": { "anyOf": [{ "$ref": "#/$defs/Loop" }, { "$ref": "#/$defs/Loop" }] },
            });
            let mut arguments = json!({ "a": given });
            coerce(
                &mut arguments,
                &json!({ "type": "object", "properties": { "a": property }, "$defs": definitions }),
            );
            assert_eq!(arguments.get("a"), wanted.as_ref(), "{given} as {property}");
        }
    }
}
