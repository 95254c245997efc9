//! `user`.

use depute::{Result, Runtime, tr};

use crate::{args::UserCommand, output, setup};

pub async fn manage(runtime: &Runtime, command: UserCommand) -> Result<()> {
    let language = setup::language(runtime).await;
    match command {
        UserCommand::Add { name, workspace } => {
            output::line(&runtime.add_user(&name, workspace.as_deref()).await?);
            let workspace = runtime.user(&name).await?.workspace().display().to_string();
            output::note(&tr!(language, "cli-user-added", name, workspace));
        }
        UserCommand::List => {
            let users = runtime.users().await?;
            let rows: Vec<_> = users
                .iter()
                .map(|user| vec![user.name().into(), user.workspace().display().to_string()])
                .collect();
            output::text(&output::table(&rows));
            if rows.is_empty() {
                output::note(&tr!(language, "cli-no-users"));
            }
        }
        UserCommand::Token { name } => output::line(&runtime.replace_token(&name).await?),
        UserCommand::Link { name, open_id } => {
            depute_feishu::link(runtime, &name, &open_id).await?;
            output::note(&tr!(language, "cli-user-linked", open_id, name));
        }
        UserCommand::Unlink { open_id } => depute_feishu::unlink(runtime, &open_id).await?,
        UserCommand::Remove { name } => {
            let workspace = runtime.user(&name).await?.workspace().display().to_string();
            runtime.remove_user(&name).await?;
            output::note(&tr!(language, "cli-user-removed", name, workspace));
        }
    }
    Ok(())
}
