//! What Feishu allows in a card or a text message.

use std::collections::HashSet;

use serde_json::Value;

/// Feishu's code, and what is wrong.
pub type Refusal = (i64, String);

const TAGS: &str = "markdown div plain_text hr button select_static input form column_set column";

pub fn require(holds: bool, code: i64, rule: &str) -> Result<(), Refusal> {
    if holds {
        Ok(())
    } else {
        Err((code, rule.into()))
    }
}

/// Every object in a value, in the order written.
pub fn objects(value: &Value) -> Vec<&Value> {
    match value {
        Value::Object(fields) => [value]
            .into_iter()
            .chain(fields.values().flat_map(objects))
            .collect(),
        Value::Array(items) => items.iter().flat_map(objects).collect(),
        _ => Vec::new(),
    }
}

/// The strictest reading: a mention counts even inside code.
pub fn mentions_nobody(text: &str) -> Result<(), Refusal> {
    require(!text.to_lowercase().contains("<at "), 11310, "a mention")
}

pub fn card(card: &Value) -> Result<(), Refusal> {
    require(
        card.to_string().len() <= 30 * 1024,
        230025,
        "a card has at most 30 KB",
    )?;
    require(
        card["schema"] == "2.0" && card["config"]["update_multi"] == true,
        200621,
        "not a shared 2.0 card",
    )?;
    let top = card["body"]["elements"]
        .as_array()
        .ok_or((200621, "no body".to_owned()))?;
    let elements: Vec<_> = objects(card)
        .into_iter()
        .filter(|object| object["tag"].is_string())
        .collect();
    require(
        elements.len() <= 200,
        11310,
        "a card has at most 200 elements",
    )?;
    let mut tables = 0;
    let mut names = HashSet::new();
    for element in elements {
        let tag = element["tag"].as_str().unwrap_or_default();
        let name = element["name"].as_str();
        require(
            TAGS.split(' ').any(|known| known == tag),
            200861,
            &format!("unsupported tag {tag}"),
        )?;
        require(
            name.is_none_or(|name| names.insert(name)),
            11310,
            "a name is used twice",
        )?;
        require(
            element["element_id"]
                .as_str()
                .is_none_or(|id| id.len() <= 20),
            300301,
            "element_id is too long",
        )?;
        match tag {
            "markdown" => tables += markdown(element["content"].as_str().unwrap_or_default())?,
            "input" => require(
                element["max_length"].as_u64() <= Some(1000),
                11310,
                "max_length is over 1000",
            )?,
            "select_static" => select(element)?,
            "form" => {
                require(
                    top.contains(element),
                    11310,
                    "a form must be at the top level",
                )?;
                form(element)?;
            }
            _ => {}
        }
    }
    require(tables <= 5, 11310, "a card has at most 5 tables")
}

/// Returns the number of tables.
fn markdown(text: &str) -> Result<usize, Refusal> {
    mentions_nobody(text)?;
    let prose: String = text.split('`').step_by(2).collect();
    require(
        !["<a ", "<person ", "<font ", "<link "]
            .iter()
            .any(|tag| prose.contains(tag)),
        11310,
        "live markup",
    )?;
    require(
        !prose.contains("!["),
        200570,
        "an image has no uploaded key",
    )?;
    let is_rule = |line: &&str| {
        line.contains('|') && line.contains('-') && line.chars().all(|c| "|-: ".contains(c))
    };
    let tables = prose.lines().filter(is_rule).count();
    require(
        tables <= 4,
        11310,
        "a markdown element has at most 4 tables",
    )
    .map(|()| tables)
}

fn select(select: &Value) -> Result<(), Refusal> {
    let values: Vec<_> = select["options"]
        .as_array()
        .into_iter()
        .flatten()
        .map(|option| option["value"].as_str())
        .collect();
    let distinct: HashSet<_> = values.iter().flatten().collect();
    require(
        distinct.len() == values.len(),
        11310,
        "options need distinct strings for values",
    )?;
    require(
        select["initial_option"]
            .as_str()
            .is_none_or(|chosen| distinct.contains(&chosen)),
        11310,
        "no such option",
    )
}

fn form(form: &Value) -> Result<(), Refusal> {
    let inside = objects(form);
    let needs_name = |object: &&&Value| {
        ["form", "input", "button", "select_static"]
            .iter()
            .any(|tag| object["tag"] == *tag)
    };
    let is_named = |object: &&Value| object["name"].as_str().is_some_and(|name| !name.is_empty());
    require(
        inside.iter().filter(needs_name).all(is_named),
        200530,
        "a form and its fields need names",
    )?;
    require(
        inside
            .iter()
            .any(|object| object["form_action_type"] == "submit"),
        300123,
        "a form needs a submit button",
    )
}
