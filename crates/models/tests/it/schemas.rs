//! Tool schemas for Kimi, whose API takes only a part of JSON Schema.

use depute_testkit::json;
use fastrand::Rng;
use serde_json::Value;

use crate::support::*;

async fn sent(talk: &mut Talk, schema: &Value) -> Value {
    talk.prefix.tools[0].parameters = schema.clone().into();
    talk.encoded = Default::default();
    talk.sent().await.body["tools"][0]["function"]["parameters"].clone()
}

#[tokio::test]
async fn kimi_gets_the_same_meaning_in_the_forms_that_it_takes() {
    let any = json!(["string", "number", "boolean", "object", "array", "null"]);
    let node = json!({ "properties": { "next": { "$ref": "#/definitions/Node" } }, "description": "A node." });
    let reference = json!({ "$ref": "#/$defs/schema0" });
    let cases = [
        (
            json!({ "description": "Any." }),
            json!({ "type": any, "description": "Any." }),
        ),
        (
            json!({ "enum": ["a", "b"] }),
            json!({ "type": "string", "enum": ["a", "b"] }),
        ),
        (
            json!({ "type": "array", "items": true }),
            json!({ "type": "array", "items": { "type": any } }),
        ),
        (
            json!({ "items": [{ "type": "string" }, { "const": 1 }] }),
            json!({ "type": "array", "items": { "anyOf": [{ "type": "string" }, { "type": "integer", "enum": [1] }] } }),
        ),
        (
            json!({ "$ref": "#/definitions/Node", "description": "First." }),
            json!({ "anyOf": [reference], "description": "First." }),
        ),
        (
            json!({ "allOf": [{ "$ref": "#/definitions/Node" }] }),
            reference.clone(),
        ),
        (
            json!({ "type": "string", "oneOf": [{ "const": "a" }, { "minLength": 2 }] }),
            json!({ "anyOf": [{ "type": "string", "enum": ["a"] }, { "type": "string", "minLength": 2 }] }),
        ),
        (
            json!({ "type": ["null", "integer"], "minimum": 1 }),
            json!({ "anyOf": [{ "type": "integer", "minimum": 1 }, { "type": "null" }] }),
        ),
    ];
    let mut schema =
        json!({ "type": "object", "required": ["p0", "absent"], "definitions": { "Node": node } });
    let node =
        json!({ "type": "object", "properties": { "next": reference }, "description": "A node." });
    let mut expected =
        json!({ "type": "object", "required": ["p0"], "$defs": { "schema0": node } });
    for (n, (before, after)) in cases.into_iter().enumerate() {
        schema["properties"][format!("p{n}")] = before;
        expected["properties"][format!("p{n}")] = after;
    }
    for id in ["kimi/m", "kimi-cn/m", "openrouter/moonshotai/kimi-k3"] {
        assert_eq!(
            sent(&mut Talk::new(id).await, &schema).await,
            expected,
            "{id}"
        );
    }
    assert_eq!(sent(&mut Talk::new("chat/m").await, &schema).await, schema);
}

fn random_schema(random: &mut Rng, depth: usize) -> Value {
    if depth == 0 || random.u8(..8) == 0 {
        return random
            .choice([json!(true), json!({}), json!({ "type": "string" })])
            .unwrap();
    }
    let mut schema = json!({});
    for _ in 0..random.usize(1..4) {
        let [a, b] = [(); 2].map(|()| random_schema(random, depth - 1));
        let (keyword, value) = match random.u8(..14) {
            0 => (
                "type",
                json!(random.choice(["string", "integer", "object", "array", "text"])),
            ),
            1 => ("type", json!(["object", "string", "null"])),
            2 | 3 => ("properties", json!({ "a": a, "required": b })),
            4 => ("required", json!(["a", "a", "b"])),
            5 => ("items", if random.bool() { a } else { json!([a, b]) }),
            6 | 7 => (
                random.choice(["anyOf", "oneOf", "allOf"]).unwrap(),
                json!([a, b]),
            ),
            8 | 9 => (
                "$ref",
                json!(random.choice([
                    "#",
                    "#/$defs/a",
                    "#/$defs/b",
                    "#/properties/a",
                    "other.json"
                ])),
            ),
            10 => ("enum", json!(["a", 1, 1.5, null, {}])),
            11 => ("additionalProperties", a),
            12 => ("default", json!(1)),
            _ => ("description", json!("Words.")),
        };
        schema[keyword] = value;
    }
    schema
}

fn assert_simple(schema: &Value, root: &Value) {
    let fields = schema.as_object().unwrap();
    assert_eq!(
        ["type", "anyOf", "$ref"]
            .iter()
            .filter(|key| fields.contains_key(**key))
            .count(),
        1,
        "{schema}"
    );
    if let Some(reference) = schema["$ref"].as_str() {
        assert!(
            fields.len() == 1
                && reference.starts_with("#/$defs/")
                && root.pointer(&reference[1..]).is_some()
        );
    }
    for name in schema["required"].as_array().into_iter().flatten() {
        assert!(
            schema["properties"].get(name.as_str().unwrap()).is_some(),
            "{schema}"
        );
    }
    let named = ["properties", "$defs"]
        .into_iter()
        .filter_map(|key| schema[key].as_object());
    let inner = (named.flat_map(|named| named.values()))
        .chain(schema["anyOf"].as_array().into_iter().flatten())
        .chain(schema.get("items"))
        .chain(
            schema
                .get("additionalProperties")
                .filter(|value| !value.is_boolean()),
        );
    inner.for_each(|inner| assert_simple(inner, root));
}

#[tokio::test]
async fn any_schema_comes_out_in_those_forms() {
    let mut talk = Talk::new("kimi/m").await;
    for seed in 0..300 {
        let mut random = Rng::with_seed(seed);
        let [a, b, c, d] = [(); 4].map(|()| random_schema(&mut random, 3));
        let simple = sent(
            &mut talk,
            &json!({ "properties": { "a": a, "b": b }, "$defs": { "a": c, "b": d } }),
        )
        .await;
        assert_simple(&simple, &simple);
    }
}
