//! Storing a text, and showing it later.

use depute_text::{Language, Text, fields, text};
use serde::{Deserialize, Serialize};
use serde_json::json;

#[derive(Serialize, Deserialize)]
struct Failed {
    #[serde(flatten, with = "fields::error")]
    error: Text,
}

fn read(failed: serde_json::Value) -> Text {
    serde_json::from_value::<Failed>(failed).unwrap().error
}

#[test]
fn a_field_stays_an_english_string_and_is_translated_with_its_cause_after_storage() {
    let error = text!("run-changes-unreadable", cause = text!("session-deleted"));
    let stored = json!(Failed { error });
    assert_eq!(
        stored["error"],
        "Its changes cannot be read. The session was deleted."
    );
    assert_eq!(stored["error_code"], "run-changes-unreadable");
    assert_eq!(stored["error_args"]["cause"]["code"], "session-deleted");
    let chinese = read(stored).translate(Language::Zh);
    assert!(
        !chinese.contains(|c: char| c.is_ascii_alphabetic()),
        "{chinese}"
    );
}

#[test]
fn a_text_that_this_catalogue_cannot_word_keeps_its_english() {
    for stored in [
        json!({ "error": "As it was." }),
        json!({ "error": "As it was.", "error_code": "session-from-a-later-version" }),
        json!({ "error": "As it was.", "error_code": "session-missing", "error_args": {} }),
    ] {
        let text = read(stored);
        assert_eq!(text.translate(Language::Zh), "As it was.");
        assert_eq!(text.for_member(), "As it was.");
    }
}

#[test]
fn an_argument_is_shown_as_it_is_even_if_it_looks_like_fluent() {
    let name = "{ $name } 字🙂";
    for language in Language::ALL {
        assert!(
            text!("session-missing", name)
                .translate(language)
                .contains(name)
        );
    }
}

#[test]
fn a_member_gets_neither_the_operators_cure_nor_its_arguments() {
    let place = text!("model-key-in-config", provider = "openai");
    let cause = text!("model-no-key", model = "openai/gpt", place);
    let error = text!("run-changes-unreadable", cause);
    assert!(error.contains("config.toml"));
    let told = json!(error.for_member()).to_string();
    assert!(told.contains("ask your operator") && told.contains("openai/gpt"));
    assert!(!told.contains("config"), "{told}");
}
