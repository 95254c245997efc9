//! Makes a tool's schema one that providers take. They refuse a whole request over one schema that they dislike.

use serde_json::{Map, Value, json};

/// The result may accept more than `schema` does, as the server still checks the arguments.
pub fn for_providers(mut schema: Map<String, Value>) -> Value {
    let mut properties = Map::new();
    gather(&mut schema, &mut properties);
    for keyword in ["not", "enum", "const"] {
        schema.shift_remove(keyword);
    }
    schema.extend([
        ("type".into(), "object".into()),
        ("properties".into(), properties.into()),
    ]);
    let mut schema = schema.into();
    give_arrays_items(&mut schema);
    schema
}

/// Takes out the properties of `schema` and of its alternatives, which may not stand at the top.
fn gather(schema: &mut Map<String, Value>, into: &mut Map<String, Value>) {
    for (name, property) in schema
        .get("properties")
        .and_then(Value::as_object)
        .into_iter()
        .flatten()
    {
        match into.entry(name).or_insert_with(|| property.clone()) {
            known if known == property => {}
            known => match known.get_mut("anyOf").and_then(Value::as_array_mut) {
                Some(choices) => choices.push(property.clone()),
                None => *known = json!({ "anyOf": [known, property] }),
            },
        }
    }
    for keyword in ["allOf", "anyOf", "oneOf"] {
        let Some(Value::Array(branches)) = schema.shift_remove(keyword) else {
            continue;
        };
        for branch in branches {
            let named = branch["$ref"]
                .as_str()
                .and_then(|path| path.strip_prefix("#/")?.split_once('/'));
            let branch = named
                .and_then(|(section, name)| schema.get(section)?.get(name))
                .unwrap_or(&branch);
            gather(&mut branch.as_object().cloned().unwrap_or_default(), into);
        }
    }
}

/// OpenAI and Gemini demand `items`, which JSON Schema does not.
fn give_arrays_items(schema: &mut Value) {
    match schema {
        Value::Array(schemas) => schemas.iter_mut().for_each(give_arrays_items),
        Value::Object(fields) => {
            let kinds = fields.get("type").map(|kind| {
                kind.as_array()
                    .map_or(std::slice::from_ref(kind), Vec::as_slice)
            });
            if kinds.is_some_and(|kinds| kinds.contains(&json!("array"))) {
                fields.entry("items").or_insert(json!({}));
            }
            for (keyword, inner) in fields {
                match (keyword.as_str(), inner) {
                    ("properties" | "$defs" | "definitions", Value::Object(named)) => {
                        named.values_mut().for_each(give_arrays_items);
                    }
                    ("items" | "additionalProperties" | "allOf" | "anyOf" | "oneOf", inner) => {
                        give_arrays_items(inner)
                    }
                    _ => {}
                }
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn alternatives_at_the_top_become_optional_properties_and_arrays_get_items() {
        let mode = |word| json!({ "const": word });
        let definitions =
            json!({ "Get": { "properties": { "mode": mode("get"), "id": { "type": "string" } } } });
        let schema = json!({
            "properties": { "tags": { "type": ["array", "null"], "default": { "type": "array" } } },
            "required": ["tags"],
            "oneOf": [{ "$ref": "#/$defs/Get" }, { "properties": { "mode": mode("put") }, "required": ["mode"] }],
            "$defs": definitions,
        });
        let properties = json!({
            "tags": { "type": ["array", "null"], "default": { "type": "array" }, "items": {} },
            "mode": { "anyOf": [mode("get"), mode("put")] },
            "id": { "type": "string" },
        });
        assert_eq!(
            for_providers(schema.as_object().unwrap().clone()),
            json!({ "type": "object", "properties": properties, "required": ["tags"], "$defs": definitions })
        );
        assert_eq!(
            for_providers(Map::new()),
            json!({ "type": "object", "properties": {} })
        );
    }
}
