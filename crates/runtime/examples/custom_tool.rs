//! A typed tool of the program's own.

mod support;

use depute::{ToolContext, core::message::Reply};
use serde_json::json;
use support::{call, say};

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Lookup {
    /// The number on the order's receipt.
    order: u32,
}

async fn order_status(
    Lookup { order }: Lookup,
    context: ToolContext,
) -> Result<String, &'static str> {
    match (context.user.as_str(), order) {
        ("local", 7) => Ok("shipped on Monday".into()),
        _ => Err("This user has no such order."),
    }
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let tool = depute::tool("order_status", "Look up an order.", order_status).read_only();
    let runtime = support::builder(script).tool(tool).build().await?;

    let replies = runtime.new_session()?.ask("Where is order 7?").await?;
    println!("{}", replies.join("\n"));
    assert_eq!(replies, ["It was shipped on Monday."]);
    Ok(())
}

fn script(_: &str, news: &str) -> Reply {
    if news.starts_with("Where") {
        call([("order_status", json!({ "order": 7 }))])
    } else {
        say(format!("It was {news}."))
    }
}
