//! Commands and checks that take virtual time, in place of the sandbox. They work on the real stages.

use depute_workspace::{Exit, Output, Result, View};

use super::WORLD;

/// `check` prints the files and words that it sees, and fails on some. Any other command is the name of a side effect.
pub async fn run(view: &View, command: &str) -> Result<Output> {
    let world = WORLD.with_borrow(|world| world.clone().unwrap());
    let (text, code) = if command == "check" {
        let seen = format!(
            "{} {}",
            view.peek(".", None, None)?.text,
            view.peek("shared", None, None)?.text
        );
        let code = (seen.matches("word").count() % 4 == 2).into();
        (seen, code)
    } else {
        *world.facts().effects.entry(command.to_owned()).or_default() += 1;
        (String::new(), 0)
    };
    let pause = world.facts().pause(200);
    tokio::time::sleep(pause).await;
    Ok(Output {
        text,
        exit: Exit::Code(code),
        hint: None,
    })
}
