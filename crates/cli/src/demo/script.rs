//! What the demo's model says.

use std::time::Duration;

use depute_testkit::{Answer, Asked, Call, Cast, call, calls, json, say};

const RECEIPT: &str = "2 apple  1.00\n1 bread  2.20\n3 tea    9.00\n";

fn thinks(answer: Answer) -> Answer {
    answer.after(Duration::from_millis(500))
}

fn read(path: &str) -> Call {
    call("read", json!({ "path": path }))
}

fn assign(name: &str, task: &str, done: &str) -> [Call; 2] {
    [
        call(
            "goal",
            json!({ "name": name, "intent": task, "done": done }),
        ),
        call(
            "delegate",
            json!({ "goal": name, "title": task, "task": task, "acceptance_criteria": [done] }),
        ),
    ]
}

pub fn cast() -> Cast {
    let edit = |path, old, new| call("edit", json!({ "path": path, "old": old, "new": new }));
    let write = call(
        "write",
        json!({ "path": "receipt.txt", "content": RECEIPT }),
    );
    let parts = [
        (
            "Check the spelling",
            vec![calls([read("prices.txt")]), say("Line 4 has \"cheeze\".")],
        ),
        (
            "Check that every order",
            vec![
                calls([read("orders.txt"), read("prices.txt")]),
                say("All three have a price."),
            ],
        ),
        (
            "Correct cheeze",
            vec![
                calls([edit("prices.txt", "cheeze", "cheese")]),
                say("Corrected it."),
            ],
        ),
        (
            "Write receipt.txt",
            vec![
                calls([write]),
                say("Wrote the receipt, with its total."),
                calls([edit("receipt.txt", "9.00\n", "9.00\ntotal   12.20\n")]),
                say("Added the total."),
            ],
        ),
    ];
    let cast = Cast::new().part_fn("Fix the price list", |asked| thinks(lead(asked)));
    parts.into_iter().fold(cast, |cast, (mark, answers)| {
        cast.part(mark, answers.into_iter().map(thinks))
    })
}

/// Like a real lead, it judges each result by its diff, in whatever order they come.
fn lead(asked: &Asked) -> Answer {
    let explore = |task| call("subagent", json!({ "role": "explorer", "task": task }));
    let review = |goal, verdict, reason: Option<&str>| {
        call(
            "review",
            json!({ "goal": goal, "verdict": verdict, "reason": reason }),
        )
    };
    let mut words = Vec::new();
    let mut reviews = Vec::new();
    if asked.news.contains("+cheese") {
        words.push("The price list's diff is right, so I accept it.");
        reviews.push(review("prices", "accept", None));
    }
    if asked.news.contains("+total") {
        words.push("Now the receipt has its total, so I accept it.");
        reviews.push(review("receipt", "accept", None));
    } else if asked.news.contains("+3 tea") {
        words.push("The sub-agent claims a total, but its diff has none. I am sending it back.");
        reviews.push(review(
            "receipt",
            "send_back",
            Some("The diff has no total line. Add it."),
        ));
    }
    let results = asked.results.join("\n");
    match asked.step {
        0 => calls([
            explore("Check the spelling in prices.txt"),
            explore("Check that every order has a price"),
        ])
        .saying("I am a scripted model. First, two explorers look at the files in parallel."),
        1 => {
            let prices = assign(
                "prices",
                "Correct cheeze in prices.txt",
                "no other line changes",
            );
            let receipt = assign(
                "receipt",
                "Write receipt.txt from orders.txt",
                "it ends with the total",
            );
            calls(prices.into_iter().chain(receipt))
                .saying("That makes two goals, each for a sub-agent in the background.")
        }
        2 => say("Both are under way. I will review each diff when it comes."),
        _ if !reviews.is_empty() => calls(reviews).saying(words.join(" ")),
        _ if results.contains("added receipt.txt") => {
            calls([read("prices.txt"), read("receipt.txt")]).saying("I will verify the whole.")
        }
        _ if results.contains("12.20") => {
            say("Done: \"cheese\" is spelt right, and receipt.txt totals 12.20.")
        }
        _ => say("I am waiting for the rest."),
    }
}
