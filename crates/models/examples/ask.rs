//! Tries a model with one tool call and its result: `cargo run -p depute-models --example ask -- MODEL [CONFIG]`.
//!
//! `CONFIG` is a TOML file of `[NAME]` provider tables.

use std::{error::Error, process::ExitCode, sync::Arc};

use depute_core::message::{Message, Prefix, ToolSpec};
use depute_models::{Catalog, Encoded, Request};
use serde_json::json;

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    ask()
        .await
        .inspect_err(|error| eprintln!("{error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

async fn ask() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let id = arguments.next().ok_or("Name a model, as provider/model.")?;
    let config = arguments
        .next()
        .map(std::fs::read_to_string)
        .transpose()?
        .unwrap_or_default();
    let model = Catalog::new(toml::from_str(&config)?, std::env::vars().collect()).model(&id)?;

    let parameters = json!({ "type": "object", "properties": { "city": { "type": "string" } }, "required": ["city"] });
    let weather = ToolSpec {
        name: "weather".into(),
        description: "Gets a city's weather.".into(),
        parameters: parameters.into(),
    };
    let prefix = Prefix {
        system: "Use the tools, then answer in one sentence.".into(),
        tools: vec![weather],
    };
    let mut messages = vec![Message::User("What is the weather in Oslo?".into())];
    let mut encoded = Encoded::default();
    for _ in 0..2 {
        let request = Request::new(&prefix, &messages, &mut encoded);
        let completion = model
            .complete(request, &mut |text| print!("{text}"))
            .await?;
        let reply = Arc::new(completion.reply);
        println!("\n{:?}\n{:?}", reply.calls, completion.usage);
        if reply.calls.is_empty() {
            break;
        }
        messages.push(Message::Assistant(reply.clone()));
        for call in &reply.calls {
            messages.push(Message::Result {
                call_id: call.id.clone(),
                content: "Snow, -7 C".into(),
                failed: false,
            });
        }
    }
    Ok(())
}
