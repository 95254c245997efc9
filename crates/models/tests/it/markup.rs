//! Reasoning and calls that an open model's server leaves in the text.

use depute_core::message::ToolSpec;
use depute_models::{Completion, ErrorKind};
use depute_testkit::{Answer, deltas, json, say};
use fastrand::Rng;
use serde_json::Value;

use crate::{formats::two_reads, support::*};

const HERMES: &str = "<tool_call>\n{\"name\": \"write\", \"arguments\": {\"text\": \"5\", \"times\": 2}}\n</tool_call>";
/// The same call in each family's markup.
const CALLS: [&str; 15] = [
    HERMES,
    r#"<tool_call>{"arguments": "{\"text\":\"5\",\"times\":2}", "name": "write"}"#,
    "<tool_call>\n<function=write>\n<parameter=text>\n5\n</parameter>\n<parameter=times>\n2\n</parameter>\n</function>\n</tool_call>",
    "<function=write>\n<parameter=text>5</parameter><parameter=times>2</parameter>\n</function>\n</tool_call>",
    r#"<function=write>{"text": "5", "times": 2}</function>"#,
    "<tool_call>write\n<arg_key>text</arg_key>\n<arg_value>5</arg_value><arg_key>times</arg_key><arg_value>2</arg_value></tool_call>",
    r#"[TOOL_CALLS] [{"name": "write", "arguments": {"text": "5", "times": 2}, "id": "abcdefghi"}]"#,
    r#"[TOOL_CALLS]write[ARGS]{"text": "5", "times": 2}"#,
    r#"<|python_tag|>{"type": "function", "name": "write", "parameters": {"text": "5", "times": 2}}"#,
    "{\n  \"name\": \"write\",\n  \"arguments\": {\"text\": \"5\", \"times\": 2}\n}",
    r#"<|tool_calls_section_begin|><|tool_call_begin|>functions.write:0<|tool_call_argument_begin|>{"text": "5", "times": 2}<|tool_call_end|><|tool_calls_section_end|>"#,
    "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>write\n```json\n{\"text\": \"5\", \"times\": 2}\n```<｜tool▁call▁end｜><｜tool▁calls▁end｜>",
    r#"<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>write<｜tool▁sep｜>{"text": "5", "times": 2}<｜tool▁call▁end｜><｜tool▁calls▁end｜>"#,
    r#"<｜DSML｜function_calls> <｜DSML｜invoke name="write"> <｜DSML｜parameter name="text" string="true">5</｜DSML｜parameter> <｜DSML｜parameter name="times" string="false">2</｜DSML｜parameter> </｜DSML｜invoke> </｜DSML｜function_calls>"#,
    r#"<minimax:tool_call><invoke name="write"><parameter name="text">5</parameter><parameter name="times">2</parameter></invoke></minimax:tool_call>"#,
];
const WRITE: (&str, &str) = ("write", r#"{"text":"5","times":2}"#);

async fn talk(id: &str) -> Talk {
    let mut talk = Talk::new(id).await;
    let parameters =
        json!({ "properties": { "text": { "type": "string" }, "times": { "type": "integer" } } });
    talk.prefix.tools.push(ToolSpec {
        name: "write".into(),
        description: String::new(),
        parameters: parameters.into(),
    });
    talk
}

fn in_pieces(text: &str, mut length: impl FnMut() -> usize) -> Answer {
    let mut characters = text.chars();
    let pieces = std::iter::repeat_with(|| characters.by_ref().take(length()).collect::<String>());
    deltas(
        pieces
            .take_while(|piece| !piece.is_empty())
            .map(|piece| json!({ "content": piece })),
        "stop",
    )
}

/// The reply to `text`, sent a character at a time. Only its answer may be streamed.
async fn reply(talk: &mut Talk, text: &str) -> Completion {
    let done = talk
        .turn(in_pieces(text, || 1))
        .await
        .unwrap_or_else(|error| panic!("{text}: {error}"));
    assert_eq!(talk.streamed, done.reply.text, "{text}");
    done
}

#[tokio::test]
async fn tagged_reasoning_is_never_shown_and_goes_back_as_it_came() {
    for text in [
        "<think>\nmusing about <b>\n</think>\n\nIt is 12.",
        "\n<think></think><think>more musing</think>It is 12.",
        "</think>\nIt is 12.",
        "[THINK]musing[/THINK]It is 12.",
        "◁think▷musing 甲◁/think▷ It is 12.",
    ] {
        let mut talk = talk("chat/m").await;
        assert_eq!(reply(&mut talk, text).await.reply.text, "It is 12.");
        assert_eq!(
            talk.sent().await.body["messages"][2],
            json!({ "role": "assistant", "content": text })
        );
        talk.switch("chat/other");
        assert_eq!(
            talk.sent().await.body["messages"][2]["content"],
            "It is 12."
        );
    }
}

#[tokio::test]
async fn markup_is_read_in_every_format() {
    for id in FORMATS {
        let mut talk = talk(id).await;
        let done = talk
            .turn(two_reads().saying("<think>musing</think>Looking."))
            .await
            .unwrap();
        assert_eq!([&done.reply.text, &talk.streamed], ["Looking."; 2], "{id}");
        let done = talk
            .turn(say(format!("<think>musing</think>\n{HERMES}")).reasoning("more"))
            .await
            .unwrap();
        assert_eq!(
            (named_arguments(&done), talk.streamed.as_str()),
            (vec![WRITE], ""),
            "{id}"
        );
        let asked = talk.sent().await;
        assert!(
            asked.results.len() == 1
                && asked.raw.contains("Looking.")
                && !asked.raw.contains("<tool_call>")
        );
    }
}

#[tokio::test]
async fn reasoning_with_no_opening_tag_is_held_back_once_the_model_is_known_for_it() {
    let text = "musing about `</think>`\n</think>\n\nIt is 12.";
    for id in [
        "vllm/m",
        "chat/DeepSeek-R1-Distill",
        "chat/Qwen3-30B-Thinking",
    ] {
        assert_eq!(
            reply(&mut talk(id).await, text).await.reply.text,
            "It is 12.",
            "{id}"
        );
    }
    let mut talk = talk("chat/m").await;
    assert_eq!(
        talk.turn(say("musing\n</think>\n\nIt is 12."))
            .await
            .unwrap()
            .reply
            .text,
        "It is 12."
    );
    assert_eq!(reply(&mut talk, text).await.reply.text, "It is 12.");

    // A cut stream shows what had been passed on by then.
    talk.turn(say("Held back for now.").cut())
        .await
        .unwrap_err();
    assert_eq!(talk.streamed, "");
    talk.turn(say("Passed on at once.").reasoning("apart").cut())
        .await
        .unwrap_err();
    assert!(talk.streamed.starts_with("Passed"));
    assert_eq!(
        reply(&mut talk, "No reasoning.").await.reply.text,
        "No reasoning."
    );
    talk.turn(say("Passed on at once.").cut())
        .await
        .unwrap_err();
    assert!(talk.streamed.starts_with("Passed"));
}

#[tokio::test]
async fn a_call_written_as_text_is_a_call() {
    let mut talk = talk("chat/m").await;
    for text in CALLS {
        let done = reply(&mut talk, text).await;
        assert_eq!(
            (named_arguments(&done), done.reply.text.as_str()),
            (vec![WRITE], ""),
            "{text}"
        );
        assert_eq!(
            named_arguments(&reply(&mut talk, &format!("\n{text}\n{text}\n")).await),
            [WRITE; 2],
            "{text}"
        );
    }
    let text = "  a </parameter> and </tool_call>\n";
    let done = reply(
        &mut talk,
        &format!("<function=write><parameter=text>\n{text}\n</parameter></function>"),
    )
    .await;
    assert_eq!(
        done.reply.calls[0].arguments,
        json!({ "text": text }).to_string()
    );
}

#[tokio::test]
async fn an_answer_that_quotes_markup_stays_text() {
    let mut talk = talk("chat/m").await;
    for text in [
        &format!("A call looks like this:\n{HERMES}"),
        &format!("See below.\n{HERMES}\nThat is all."),
        &format!("```xml\n{HERMES}\n```"),
        &format!("`{HERMES}`"),
        &format!("{HERMES} is how Qwen calls a tool."),
        "<tool_call> is the tag that Qwen uses.",
        "<think> opens the reasoning.",
        "Qwen writes <think>its reasoning.</think> first.",
        "The tag </think> ends it, as `</think>` does.",
        "Like so:\n```\nreasoning\n</think>\nanswer\n```",
        r#"{"name": "Ann", "arguments": {}}"#,
        r#"{"name": "write", "description": "Writes.", "parameters": {}}"#,
        r#"{"name": "write"}"#,
        "[1] is a link",
        "<thin",
        " \n",
    ] {
        let done = reply(&mut talk, text).await;
        assert_eq!(
            (done.reply.text.as_str(), done.reply.calls.len()),
            (text, 0)
        );
    }
    talk.prefix.tools.clear();
    assert_eq!(reply(&mut talk, HERMES).await.reply.text, HERMES);
}

#[tokio::test]
async fn calls_that_follow_a_few_words_are_run() {
    let mut talk = talk("chat/m").await;
    for words in [
        "That file is missing.",
        "Let me write the file:",
        "让我写入文件：",
    ] {
        let done = talk
            .turn(in_pieces(&format!("{words}\n\n{HERMES}"), || 1))
            .await
            .unwrap();
        assert_eq!(done.reply.text, words);
        assert_eq!(named_arguments(&done), [WRITE]);
    }
}

#[tokio::test]
async fn a_garbled_reply_is_asked_for_again_a_few_times() {
    for text in [
        &HERMES.replace("2}", "2"),
        &HERMES.replace("write", "unknown"),
        &format!("{HERMES}\n<tool_call>\n{{"),
        &format!("{HERMES}\nI have written it."),
        "<tool_call>",
        "<function=write>\n<parameter=text>\na\n<parameter=times>\n2\n</parameter>\n</function>",
        "<tool_call>write<arg_key>text</arg_key><arg_value>a</arg_value>",
        r#"{"name": "write", "arguments": {"text": "#,
        r#"<|tool_call>call:write{text:<|"|>5<|"|>}<tool_call|>"#,
        "<think>\nmusing with no end",
    ] {
        let mut talk = talk("chat/m").await;
        for kind in [
            ErrorKind::Transient,
            ErrorKind::Transient,
            ErrorKind::Transient,
            ErrorKind::Invalid,
        ] {
            assert_eq!(
                talk.turn(say(text)).await.map_err(|error| error.kind),
                Err(kind),
                "{text}"
            );
            assert!(talk.streamed.is_empty(), "{text}");
        }
    }
}

#[tokio::test]
async fn markup_at_the_output_limit_is_neither_run_nor_shown() {
    let mut talk = talk("chat/m").await;
    for text in [HERMES, &HERMES[..30], "<think>\nmusing"] {
        let done = talk.turn(say(text).truncated()).await.unwrap();
        assert!(
            done.truncated && done.reply == Default::default() && talk.streamed.is_empty(),
            "{text}"
        );
    }
}

#[tokio::test]
async fn damaged_markup_reads_the_same_however_it_is_split() {
    let others = [
        "<think>",
        "<think>musing</think>",
        "\n</think>\n",
        "甲 🙂",
        "\n",
        " ",
        "`",
        "</parameter>",
    ];
    let mut talk = talk("chat/m").await;
    let cases = 400;
    let mut called = 0;
    for seed in 0..cases {
        let mut random = Rng::with_seed(seed);
        let mut text = random.choice(CALLS).unwrap().to_owned();
        for _ in 0..random.usize(..4) {
            let [from, to] =
                [(); 2].map(|()| text.floor_char_boundary(random.usize(..=text.len())));
            match random.u8(..5) {
                0 => text.insert_str(0, random.choice(others).unwrap()),
                1 => text.insert_str(from, random.choice(others).unwrap()),
                2 => text.insert_str(from, random.choice(CALLS).unwrap()),
                3 => text.push_str(random.choice(CALLS).unwrap()),
                _ => text.replace_range(from.min(to)..from.max(to), ""),
            }
        }
        let id = random.choice(["chat/m", "vllm/m"]).unwrap();
        let mut outcomes = Vec::new();
        for answer in [
            in_pieces(&text, || usize::MAX),
            in_pieces(&text, || random.usize(1..12)),
        ] {
            talk.switch(id);
            talk.messages.truncate(1);
            talk.encoded = Default::default();
            let outcome = talk.turn(answer).await.map(|done| {
                let holds_answer = |whole: &str| match done.reply.calls.is_empty() {
                    true => whole.ends_with(&done.reply.text),
                    false => whole.contains(&done.reply.text),
                };
                assert!(
                    holds_answer(&text) && holds_answer(&talk.streamed),
                    "seed {seed}"
                );
                for (name, arguments) in named_arguments(&done) {
                    assert!(
                        name == "write"
                            && serde_json::from_str::<Value>(arguments)
                                .unwrap()
                                .is_object()
                    );
                    called += 1;
                }
                format!("{:?} {:?}", done.reply.text, named_arguments(&done))
            });
            outcomes.push((outcome, talk.streamed.clone()));
        }
        assert_eq!(outcomes[0], outcomes[1], "seed {seed}: {text}");
    }
    assert!(called > cases / 2, "only {called}");
}
