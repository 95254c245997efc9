//! Several leads: a message is routed to one, which hands the conversation to the other.

mod support;

use depute::{Role, core::message::Reply};
use serde_json::json;
use support::{call, say};

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let runtime = support::builder(script)
        .role(Role::new("billing", "Invoices and refunds", "You handle billing.").lead())
        .role(Role::new("support", "Faults and how-to", "You handle support.").lead())
        .build()
        .await?;

    let replies = runtime
        .new_session()?
        .ask("The invoice page will not load")
        .await?;
    println!("{}", replies.join("\n"));
    assert_eq!(replies, ["Support here: please try it again now."]);
    Ok(())
}

fn script(system: &str, _: &str) -> Reply {
    match system.lines().next() {
        Some("You handle billing.") => call([("handoff", json!({ "agent": "support" }))]),
        Some("You handle support.") => say("Support here: please try it again now."),
        _ => call([(
            "route",
            json!({ "agent": "billing", "intent": "see an invoice" }),
        )]),
    }
}
