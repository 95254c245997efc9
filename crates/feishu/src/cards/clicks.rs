//! Clicks on cards. Feishu sends each once, and waits three seconds for the answer.

use std::{sync::Arc, time::Duration};

use depute::{
    Activity, Error, PersonalModel, Result, Text, User,
    core::{
        settings::{Field, Language},
        text::headline,
    },
    slash, text, tr,
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Action, Controls, Holder, Tab, settings};
use crate::{
    bot::{Bot, text_of},
    markdown,
};

const DEADLINE: Duration = Duration::from_millis(2_500);

/// A toast and the card as it now is. A click that takes too long is still carried out.
pub async fn answer_click(bot: &Arc<Bot>, event: &Value) -> Value {
    let bot = bot.clone();
    let event = event.clone();
    match tokio::time::timeout(
        DEADLINE,
        tokio::spawn(async move { click(&bot, &event).await }),
    )
    .await
    {
        Ok(Ok(Ok(answer))) => answer,
        Ok(Ok(Err(error))) => toast("error", &error.to_string()),
        _ => toast(
            "warning",
            "This is taking long; look again in a moment. 处理较慢，请稍后再看。",
        ),
    }
}

fn toast(kind: &str, words: &str) -> Value {
    json!({ "toast": { "type": kind, "content": markdown::defused(&headline(words, 200)) } })
}

async fn click(bot: &Bot, event: &Value) -> Result<Value> {
    let person = text_of(&event["operator"]["open_id"]);
    let input = &event["action"];
    let expired = || {
        Ok(toast(
            "info",
            "This card is no longer in use. 这张卡片已失效。",
        ))
    };
    let (Ok(controls), Ok(action)) = (
        Controls::deserialize(&input["value"]),
        Action::deserialize(&input["value"]),
    ) else {
        return expired();
    };
    let Some(holder) = bot.holders.get(&controls.card).await? else {
        return expired();
    };
    let Some(user) = bot.tenant(&holder.chat, &holder.person).await? else {
        return expired();
    };
    let language = user.settings().await?.language;
    // A card that was forwarded is in another chat.
    if holder.person != person
        || event["context"]["open_chat_id"] != *holder.chat.id
        || !bot.admits(person, false).await?
    {
        return Ok(toast(
            "error",
            language.say("This card is someone else's.", "这不是你的卡片。"),
        ));
    }
    if holder.session.is_none() && !bot.may_configure(&holder.chat, person).await? {
        return Ok(toast("error", &tr!(language, "feishu-owner-only")));
    }

    let mut answer = json!({});
    if !matches!(action, Action::Show { .. }) {
        let click = depute::sha256(&json!([input["value"], input["option"]]).to_string());
        answer = match bot.done.swap(&click, None, Some("")).await? {
            false => toast(
                "info",
                language.say("That is done already.", "已经处理过了。"),
            ),
            true => match act(&user, &holder, &action, input, language).await {
                Ok(words) => toast("success", &words.translate(user.settings().await?.language)),
                Err(error) => toast("error", &error.text().translate(language)),
            },
        };
    }
    let tab = match &action {
        _ if holder.session.is_some() => return Ok(answer),
        Action::Show { tab } => *tab,
        Action::Set { key } => Field::find(key).map_or(Tab::General, Tab::of),
        Action::SaveModel | Action::DeleteModel => Tab::Model,
        Action::ResetSandbox | Action::Stop => Tab::General,
    };
    answer["card"] =
        json!({ "type": "raw", "data": settings(bot, &user, &holder, &controls.card, tab).await? });
    Ok(answer)
}

async fn act(
    user: &User,
    holder: &Holder,
    action: &Action,
    input: &Value,
    language: Language,
) -> Result<Text> {
    match (action, &holder.session) {
        (Action::Stop, Some(session)) => {
            user.session(session)?.cancel().await?;
            Ok(text!("feishu-stopping"))
        }
        (Action::Set { key }, None) => slash::change_setting(user, key, text_of(&input["option"]))
            .await
            .map(|_| text!("feishu-saved")),
        (Action::SaveModel, None) if !holder.chat.is_group => {
            let field = |name| text_of(&input["form_value"][name]).trim().to_owned();
            let base_url = Some(field("base_url")).filter(|url| !url.is_empty());
            let model = PersonalModel {
                model: field("model"),
                base_url,
                api_key: field("api_key"),
            };
            user.set_personal_model(Some(model))
                .await
                .map(|()| text!("feishu-saved"))
        }
        (Action::DeleteModel, None) => user
            .set_personal_model(None)
            .await
            .map(|()| text!("feishu-deleted")),
        (Action::ResetSandbox, None) => {
            stop_all(user).await.map(|()| text!("feishu-sandbox-reset"))
        }
        _ => Err(Error::Refused(
            language
                .say("This card cannot do that.", "这张卡片不支持该操作。")
                .into(),
        )),
    }
}

/// Each command gets a sandbox of its own, so once all work has stopped nothing of any sandbox is left.
async fn stop_all(user: &User) -> Result<()> {
    let mut working = Vec::new();
    let mut cursor = None;
    loop {
        let page = user.sessions(cursor.as_deref(), u64::MAX).await?;
        working.extend(
            page.sessions
                .into_iter()
                .filter(|session| session.state == Activity::Working),
        );
        cursor = page.next_cursor;
        if cursor.is_none() {
            break;
        }
    }
    for session in working {
        user.session(&session.name)?.cancel().await?;
    }
    Ok(())
}
