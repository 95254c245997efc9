//! The settings card, drawn from the settings schema.

use depute::{
    Result, Role, Runtime, SandboxStatus, User,
    core::{
        settings::{self, Field, Kind, Language, SCHEMA},
        text::headline,
    },
    slash, tr,
};
use serde_json::{Value, json};

use super::{
    controls::{Action, Controls, Tab},
    elements::{heading, paragraph, plain, row, titled},
    owners::CardOwner,
};

const MAX_MODELS: usize = 50;
/// What the roles may take of a card's 30 KB and 200 elements.
const MAX_ROLE_BYTES: usize = 22_000;
const MAX_ROLES: usize = 60;

struct SettingsCard<'a> {
    runtime: &'a Runtime,
    user: &'a User,
    is_group: bool,
    controls: Controls,
    language: Language,
    /// The settings in force.
    values: Value,
}

/// The card with this id, with one tab open.
pub async fn settings(
    runtime: &Runtime,
    user: &User,
    owner: &CardOwner,
    id: &str,
    open: Tab,
) -> Result<Value> {
    let settings = user.settings().await?;
    let language = settings.language;
    let controls = Controls::new(id);
    let is_group = owner.chat.is_group;
    let card = SettingsCard {
        runtime,
        user,
        is_group,
        controls,
        language,
        values: json!(settings),
    };
    let tabs = [
        (Tab::General, tr!(language, "feishu-tab-general")),
        (Tab::Model, tr!(language, "feishu-tab-model")),
        (Tab::Roles, tr!(language, "feishu-tab-roles")),
        (Tab::Metrics, tr!(language, "feishu-tab-metrics")),
    ];
    let button = |(tab, label): (Tab, String)| {
        card.controls.button(
            &label,
            if tab == open { "primary" } else { "default" },
            &Action::Show { tab },
        )
    };
    let mut elements = vec![row(tabs.map(button)), json!({ "tag": "hr" })];
    elements.extend(match open {
        Tab::General => card.general().await,
        Tab::Model => card.model().await?,
        Tab::Roles => card.roles().await?,
        Tab::Metrics => card.metrics().await?,
    });
    let title = match is_group {
        true => tr!(language, "feishu-group-settings"),
        false => tr!(language, "feishu-settings"),
    };
    Ok(titled(&title, "blue", elements))
}

impl SettingsCard<'_> {
    async fn general(&self) -> Vec<Value> {
        let state = match self.runtime.sandbox().await {
            SandboxStatus::Overlay => tr!(self.language, "feishu-sandbox-overlay"),
            SandboxStatus::Copy => tr!(self.language, "feishu-sandbox-copy"),
            SandboxStatus::Off => tr!(self.language, "feishu-sandbox-off"),
            SandboxStatus::Unavailable(why) => {
                tr!(
                    self.language,
                    "feishu-sandbox-unavailable",
                    cause = headline(&why, 400)
                )
            }
        };
        let warning = tr!(self.language, "feishu-sandbox-reset-warning");
        let reset = self.controls.confirm_button(
            &tr!(self.language, "feishu-sandbox-reset-button"),
            &warning,
            &Action::ResetSandbox,
        );
        self.fields("general")
            .chain([
                heading(&tr!(self.language, "feishu-sandbox")),
                paragraph(&state),
                reset,
            ])
            .collect()
    }

    async fn model(&self) -> Result<Vec<Value>> {
        let mut elements = vec![heading(&tr!(self.language, "feishu-personal-model"))];
        match self.user.personal_model().await? {
            _ if self.is_group => elements.push(paragraph(&tr!(
                self.language,
                "feishu-personal-model-in-group"
            ))),
            Some(own) => {
                let facts = [
                    Some(own.model),
                    own.base_url,
                    Some("API Key ••••••••".into()),
                ];
                let facts: Vec<_> = facts
                    .iter()
                    .flatten()
                    .map(|fact| headline(fact, 200))
                    .collect();
                let warning = tr!(self.language, "feishu-personal-model-delete-warning");
                elements.extend([
                    paragraph(&facts.join(" · ")),
                    paragraph(&tr!(self.language, "feishu-personal-model-in-use")),
                    self.controls.confirm_button(
                        &tr!(self.language, "feishu-delete"),
                        &warning,
                        &Action::DeleteModel,
                    ),
                ]);
            }
            None => elements.push(self.model_form()),
        }
        elements.push(json!({ "tag": "hr" }));
        elements.extend(self.fields("model"));
        elements.push(heading(&tr!(self.language, "feishu-concurrency")));
        elements.extend(self.fields("concurrency"));
        Ok(elements)
    }

    fn model_form(&self) -> Value {
        let input = |name, label: &str, hint: &str, kind| {
            json!({
                "tag": "input", "name": name, "label": plain(label), "placeholder": plain(hint), "input_type": kind,
                "required": name != "base_url", "max_length": 1000, "width": "fill",
            })
        };
        let mut save = self.controls.button(
            &tr!(self.language, "feishu-save"),
            "primary",
            &Action::SaveModel,
        );
        save["name"] = "save".into();
        save["form_action_type"] = "submit".into();
        json!({ "tag": "form", "name": "personal_model", "elements": [
            input("model", &tr!(self.language, "feishu-tab-model"), "provider/model", "text"),
            input("base_url", "Base URL", &tr!(self.language, "feishu-base-url-hint"), "text"),
            input("api_key", "API Key", &tr!(self.language, "feishu-api-key-hint"), "password"),
            save,
        ] })
    }

    fn fields(&self, category: &'static str) -> impl Iterator<Item = Value> {
        SCHEMA
            .iter()
            .filter(move |field| field.category == category)
            .map(|field| self.field(field))
    }

    fn field(&self, field: &Field) -> Value {
        let ceiling = self
            .runtime
            .config()
            .ceilings
            .get(field.key)
            .and_then(Value::as_u64)
            .filter(|most| *most != 0);
        let chosen = slash::typed(&self.values[field.key]);
        let mut values: Vec<String> = match field.kind {
            Kind::Choice { options, .. } => {
                options.iter().map(|(word, _)| (*word).into()).collect()
            }
            Kind::Model => self
                .runtime
                .model_choices()
                .into_iter()
                .take(MAX_MODELS)
                .collect(),
            Kind::Limit { options, .. } => {
                let mut limits: Vec<_> = options
                    .iter()
                    .copied()
                    .chain(ceiling)
                    .chain(chosen.parse().ok())
                    .collect();
                limits.retain(|limit| !settings::exceeds(*limit, ceiling.unwrap_or(0)));
                limits.sort_by_key(|limit| (*limit == 0, *limit));
                limits.dedup();
                limits.iter().map(u64::to_string).collect()
            }
        };
        if matches!(field.kind, Kind::Model | Kind::Limit { default: None, .. }) {
            values.insert(0, "default".into());
        }
        if !values.contains(&chosen) {
            values.push(chosen.clone());
        }
        let options: Vec<_> = values
            .into_iter()
            .map(|value| (value.clone(), self.label(field, value)))
            .collect();
        let label = field.label.text();
        let label = match ceiling {
            Some(most) => tr!(self.language, "feishu-setting-with-ceiling", label, most),
            None => label.translate(self.language),
        };
        row([
            paragraph(&label),
            self.controls.select(
                &options,
                &chosen,
                &Action::Set {
                    key: field.key.into(),
                },
            ),
        ])
    }

    fn label(&self, field: &Field, value: String) -> String {
        match (field.kind, value.as_str()) {
            (Kind::Choice { options, .. }, _) => options
                .iter()
                .find(|(word, _)| *word == value)
                .map_or(value, |(_, label)| label.text().translate(self.language)),
            (_, "default") => tr!(self.language, "feishu-value-default"),
            (_, "0") if field.key == "max_context" => {
                tr!(self.language, "feishu-value-model-size")
            }
            (Kind::Limit { .. }, "0") => tr!(self.language, "feishu-value-unlimited"),
            _ => value,
        }
    }

    async fn roles(&self) -> Result<Vec<Value>> {
        let roles = self.user.roles().await?.roles;
        let mut bytes = 0;
        let fits = |element: &Value| {
            bytes += json!(element.to_string()).to_string().len();
            bytes < MAX_ROLE_BYTES
        };
        let mut elements: Vec<_> = roles
            .iter()
            .take(MAX_ROLES)
            .map(|role| self.role(role))
            .take_while(fits)
            .collect();
        if elements.len() < roles.len() {
            elements.push(paragraph(&format!("… +{}", roles.len() - elements.len())));
        }
        Ok(elements)
    }

    fn role(&self, role: &Role) -> Value {
        let tools = match role.tools.as_deref() {
            None => tr!(self.language, "feishu-role-all-tools"),
            Some([]) => tr!(self.language, "feishu-role-no-tools"),
            Some(tools) => tools.join(", "),
        };
        let never = role.disallowed_tools.join(", ");
        let last = match &role.broken {
            Some(cause) => tr!(self.language, "feishu-role-broken", cause),
            None if never.is_empty() => tr!(self.language, "feishu-role-tools", tools),
            None => tr!(self.language, "feishu-role-tools-except", tools, never),
        };
        let mut name = headline(&role.name, 60);
        if role.lead {
            name = tr!(self.language, "feishu-role-lead", name);
        }
        paragraph(&format!(
            "▍{name}\n{}\n{}",
            headline(&role.description, 200),
            headline(&last, 300)
        ))
    }

    async fn metrics(&self) -> Result<Vec<Value>> {
        let figures = self.user.figures().await?;
        let shared = &figures.shared;
        let personal = &figures.personal;
        let learned = figures
            .learned_limit
            .map_or(tr!(self.language, "feishu-metrics-not-learned"), |limit| {
                limit.to_string()
            });
        let working = figures.census.subagents;
        let waiting = figures.census.queued_subagents;
        let agents = tr!(
            self.language,
            "feishu-metrics-sub-agent-load",
            working,
            waiting
        );
        let today = figures
            .tokens_today
            .zip(figures.daily_tokens)
            .map(|(used, allowed)| format!("{used} / {allowed}"));
        let rows = [
            (
                tr!(self.language, "feishu-metrics-shared"),
                Some(slash::lane_load(shared, self.language)),
            ),
            (
                tr!(self.language, "feishu-metrics-personal"),
                Some(slash::lane_load(personal, self.language)),
            ),
            (tr!(self.language, "feishu-metrics-learned"), Some(learned)),
            (
                tr!(self.language, "feishu-metrics-sub-agents"),
                Some(agents),
            ),
            (
                tr!(self.language, "feishu-metrics-rejections"),
                Some((shared.recent_rejections + personal.recent_rejections).to_string()),
            ),
            (
                tr!(self.language, "feishu-metrics-tokens"),
                Some((shared.usage.tokens() + personal.usage.tokens()).to_string()),
            ),
            (tr!(self.language, "feishu-metrics-tokens-today"), today),
        ];
        let rows = rows
            .into_iter()
            .filter_map(|(label, value)| Some(row([paragraph(&label), paragraph(&value?)])));
        Ok(rows
            .chain([self.controls.button(
                &tr!(self.language, "feishu-refresh"),
                "default",
                &Action::Show { tab: Tab::Metrics },
            )])
            .collect())
    }
}
