//! Clicks on cards. Feishu sends each once, and waits three seconds for the answer.

use std::{sync::Arc, time::Duration};

use depute::{
    Activity, Error, Ledger, PersonalModel, Result, Runtime, Text, User,
    core::{settings::Field, text::headline},
    slash, text, told_to_member, tr,
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::languages::in_every_language;
use crate::{
    cards::{self, Action, CardOwner, CardOwners, Controls, Tab},
    platform::{markdown, text_of},
    records::People,
};

const DEADLINE: Duration = Duration::from_millis(2_500);

#[derive(Clone)]
pub struct Clicks {
    runtime: Runtime,
    people: Arc<People>,
    card_owners: CardOwners,
    /// The messages and clicks that have been dealt with.
    done: Ledger,
}

impl Clicks {
    pub fn new(runtime: &Runtime, people: Arc<People>, done: Ledger) -> Self {
        Self {
            runtime: runtime.clone(),
            people,
            card_owners: CardOwners::open(runtime),
            done,
        }
    }

    /// Returns a toast and the card as it now is. A click that takes too long is still carried out.
    pub async fn answer(&self, event: &Value) -> Value {
        let clicks = self.clone();
        let event = event.clone();
        let handling = tokio::spawn(async move { clicks.handle(&event).await });
        match tokio::time::timeout(DEADLINE, handling).await {
            Ok(Ok(Ok(answer))) => answer,
            Ok(Ok(Err(error))) => toast("error", &told_to_member(error.text())),
            _ => toast(
                "warning",
                &in_every_language(&text!("feishu-click-slow"), " "),
            ),
        }
    }

    async fn handle(&self, event: &Value) -> Result<Value> {
        let person = text_of(&event["operator"]["open_id"]);
        let input = &event["action"];
        let expired = || {
            Ok(toast(
                "info",
                &in_every_language(&text!("feishu-card-expired"), " "),
            ))
        };
        let (Ok(controls), Ok(action)) = (
            Controls::deserialize(&input["value"]),
            Action::deserialize(&input["value"]),
        ) else {
            return expired();
        };
        let Some(owner) = self.card_owners.get(&controls.card).await? else {
            return expired();
        };
        let Some(user) = self.people.user_for(&owner.chat, &owner.person).await? else {
            return expired();
        };
        let language = user.settings().await?.language;
        // A card that was forwarded is in another chat.
        if owner.person != person
            || event["context"]["open_chat_id"] != *owner.chat.id
            || !self.people.is_allowed(person, false).await?
        {
            return Ok(toast("error", &tr!(language, "feishu-card-not-yours")));
        }
        if owner.session.is_none() && !self.people.may_configure(&owner.chat, person).await? {
            return Ok(toast("error", &tr!(language, "feishu-owner-only")));
        }

        let mut answer = json!({});
        if !matches!(action, Action::Show { .. }) {
            let click = depute::sha256(&json!([input["value"], input["option"]]).to_string());
            answer = match self.done.swap(&click, None, Some("")).await? {
                false => toast("info", &tr!(language, "feishu-click-repeated")),
                true => match act(&user, &owner, &action, input).await {
                    // The click may have changed the language.
                    Ok(words) => {
                        toast("success", &words.translate(user.settings().await?.language))
                    }
                    Err(error) => toast("error", &told_to_member(error.text()).translate(language)),
                },
            };
        }
        let tab = match &action {
            _ if owner.session.is_some() => return Ok(answer),
            Action::Show { tab } => *tab,
            Action::Set { key } => Field::find(key).map_or(Tab::General, Tab::of),
            Action::SaveModel | Action::DeleteModel => Tab::Model,
            Action::ResetSandbox | Action::Stop => Tab::General,
        };
        let card = cards::settings(&self.runtime, &user, &owner, &controls.card, tab).await?;
        answer["card"] = json!({ "type": "raw", "data": card });
        Ok(answer)
    }
}

fn toast(kind: &str, words: &str) -> Value {
    let content = markdown::without_mentions(&headline(words, 200));
    json!({ "toast": { "type": kind, "content": content } })
}

async fn act(user: &User, owner: &CardOwner, action: &Action, input: &Value) -> Result<Text> {
    match (action, &owner.session) {
        (Action::Stop, Some(session)) => {
            user.session(session)?.cancel().await?;
            Ok(text!("feishu-stopping"))
        }
        (Action::Set { key }, None) => slash::change_setting(user, key, text_of(&input["option"]))
            .await
            .map(|_| text!("feishu-saved")),
        (Action::SaveModel, None) if !owner.chat.is_group => {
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
        _ => Err(Error::Refused(text!("feishu-click-unsupported"))),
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
