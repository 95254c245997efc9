//! `user`.

use depute::{Result, Runtime};

use crate::{args::UserCommand, output};

pub async fn manage(runtime: &Runtime, command: UserCommand) -> Result<()> {
    match command {
        UserCommand::Add { name, workspace } => {
            output::line(&runtime.add_user(&name, workspace.as_deref()).await?);
            let workspace = runtime.user(&name).await?.workspace().display().to_string();
            output::note(&format!(
                "Added {name}, who works in {workspace}. Their token is shown only this once."
            ));
        }
        UserCommand::List => {
            let users = runtime.users().await?;
            let rows: Vec<_> = users
                .iter()
                .map(|user| vec![user.name().into(), user.workspace().display().to_string()])
                .collect();
            output::text(&output::table(&rows));
            if rows.is_empty() {
                output::note("There are no users yet. Add one with: depute user add NAME");
            }
        }
        UserCommand::Token { name } => output::line(&runtime.replace_token(&name).await?),
        UserCommand::Link { name, open_id } => {
            depute_feishu::link(runtime, &name, &open_id).await?;
            output::note(&format!("{open_id} is now {name} on Feishu."));
        }
        UserCommand::Unlink { open_id } => depute_feishu::unlink(runtime, &open_id).await?,
        UserCommand::Remove { name } => {
            let workspace = runtime.user(&name).await?.workspace().display().to_string();
            runtime.remove_user(&name).await?;
            output::note(&format!(
                "Removed {name}. Their files are still in {workspace}."
            ));
        }
    }
    Ok(())
}
