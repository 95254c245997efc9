//! Answers that a program reads as a type.

use depute_core::text::shorten;
use depute_text::text;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use super::{Message, Session};
use crate::{Error, Result, tools::schema_of};

/// How often a lead is asked to fix an answer that does not fit.
const MAX_CORRECTIONS: usize = 2;

impl Session {
    /// Like [`ask`](Self::ask), but the lead is shown the schema of `T`, and its final answer is read as one.
    ///
    /// An answer that does not fit goes back to the lead with the reason, twice at most. Then this fails.
    pub async fn ask_for<T>(&self, message: impl Into<Message>) -> Result<T>
    where
        T: DeserializeOwned + JsonSchema,
    {
        let mut message = message.into();
        message.text += &format!(
            "\n\nA program reads your final reply. Make it one JSON value and nothing else, with this JSON Schema:\n{}",
            schema_of::<T>()
        );
        let key = message.idempotency_key.clone();
        let mut corrections = 0;
        loop {
            let answer = self.work_on(message).await?.answer;
            let cause = match parse(&answer) {
                Ok(value) => return Ok(value),
                Err(cause) => shorten(&cause, 400, None).into_owned(),
            };
            if corrections == MAX_CORRECTIONS {
                return Err(Error::Failed(text!("session-answer-unfit", cause)));
            }
            corrections += 1;
            message = Message {
                // A caller who repeats the whole question must not add its corrections again.
                idempotency_key: key.as_ref().map(|key| format!("{key}/{corrections}")),
                ..Message::from(format!(
                    "The program could not read that reply ({cause}). Reply again with only the corrected JSON."
                ))
            };
        }
    }
}

fn parse<T: DeserializeOwned>(answer: &str) -> Result<T, String> {
    let mut json = serde_json::Deserializer::from_str(without_fence(answer));
    let value = serde_path_to_error::deserialize(&mut json).map_err(|error| error.to_string())?;
    json.end().map_err(|error| error.to_string())?;
    Ok(value)
}

/// Models often put JSON in a Markdown fence. No line of JSON can start with a backtick.
fn without_fence(answer: &str) -> &str {
    let is_fence = |line: &&str| line.trim_start().starts_with("```");
    let fences: Vec<_> = (answer.split_inclusive('\n').filter(is_fence))
        .filter_map(|line| answer.substr_range(line))
        .collect();
    match &fences[..] {
        [opening, closing] => &answer[opening.end..closing.start],
        _ => answer,
    }
}
