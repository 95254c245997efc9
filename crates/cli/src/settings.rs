//! `settings`.

use depute::{
    Result, User,
    slash::{change_setting, setting_rows},
};

use crate::{args::SettingsCommand, output};

pub async fn settings(user: &User, change: Option<SettingsCommand>, json: bool) -> Result<()> {
    match change {
        Some(SettingsCommand::Set { key, value }) => {
            let rows = setting_rows(&change_setting(user, &key, &value).await?);
            rows.iter()
                .filter(|row| row[0] == key)
                .for_each(|row| output::line(&format!("{key} = {}", row[1])));
        }
        None if json => output::json(&user.settings().await?),
        None => {
            let rows = setting_rows(&user.settings().await?);
            output::text(&output::table(
                &rows.into_iter().map(Vec::from).collect::<Vec<_>>(),
            ));
        }
    }
    Ok(())
}
