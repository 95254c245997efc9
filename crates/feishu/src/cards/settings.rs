//! The settings card, drawn from the settings schema.

use depute::{
    Result, Role, SandboxStatus, User,
    core::{
        settings::{self, Field, Kind, Language, SCHEMA},
        text::headline,
    },
    slash,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Action, Controls, Holder, heading, paragraph, plain, row, titled};
use crate::bot::Bot;

const MAX_MODELS: usize = 50;
/// What the roles may take of a card's 30 KB and 200 elements.
const MAX_ROLE_BYTES: usize = 22_000;
const MAX_ROLES: usize = 60;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tab {
    General,
    Model,
    Roles,
    Metrics,
}

impl Tab {
    pub fn of(field: &Field) -> Self {
        if field.category == "general" {
            Self::General
        } else {
            Self::Model
        }
    }
}

struct Drawing<'a> {
    bot: &'a Bot,
    user: &'a User,
    is_group: bool,
    controls: Controls,
    language: Language,
    /// The settings in force.
    values: Value,
}

pub async fn settings(
    bot: &Bot,
    user: &User,
    holder: &Holder,
    id: &str,
    open: Tab,
) -> Result<Value> {
    let settings = user.settings().await?;
    let language = settings.language;
    let controls = Controls::new(id);
    let is_group = holder.chat.is_group;
    let drawing = Drawing {
        bot,
        user,
        is_group,
        controls,
        language,
        values: json!(settings),
    };
    let tabs = [
        (Tab::General, language.say("General", "通用")),
        (Tab::Model, language.say("Model", "模型")),
        (Tab::Roles, language.say("Roles", "角色")),
        (Tab::Metrics, language.say("Metrics", "指标")),
    ];
    let button = |(tab, label)| {
        drawing.controls.button(
            label,
            if tab == open { "primary" } else { "default" },
            &Action::Show { tab },
        )
    };
    let mut elements = vec![row(tabs.map(button)), json!({ "tag": "hr" })];
    elements.extend(match open {
        Tab::General => drawing.general().await,
        Tab::Model => drawing.model().await?,
        Tab::Roles => drawing.roles().await?,
        Tab::Metrics => drawing.metrics().await?,
    });
    Ok(titled(
        if is_group {
            language.say("Group settings", "群设置")
        } else {
            language.say("Settings", "设置")
        },
        "blue",
        elements,
    ))
}

impl Drawing<'_> {
    async fn general(&self) -> Vec<Value> {
        let state = match self.bot.runtime.sandbox().await {
            SandboxStatus::Overlay => self
                .language
                .say(
                    "On: bubblewrap, with overlays.",
                    "已启用：bubblewrap，使用 overlay。",
                )
                .into(),
            SandboxStatus::Copy => self
                .language
                .say(
                    "On: bubblewrap, with copies.",
                    "已启用：bubblewrap，使用副本。",
                )
                .into(),
            SandboxStatus::Off => self.language.say("Off.", "已关闭。").into(),
            SandboxStatus::Unavailable(why) => {
                format!(
                    "{}{}",
                    self.language.say("Unavailable. ", "不可用："),
                    headline(&why, 400)
                )
            }
        };
        let warning = self.language.say(
            "This stops all work and ends every running command. Files, goals and unmerged changes are kept.",
            "这会停止全部工作并结束所有正在运行的命令。文件、目标和未合并的改动都会保留。",
        );
        let reset = self.controls.grave_button(
            self.language.say("Reset the sandbox", "重置沙箱"),
            warning,
            &Action::ResetSandbox,
        );
        self.fields("general")
            .chain([
                heading(self.language.say("Sandbox", "沙箱")),
                paragraph(&state),
                reset,
            ])
            .collect()
    }

    async fn model(&self) -> Result<Vec<Value>> {
        let mut elements = vec![heading(self.language.say("Personal model", "个人模型"))];
        match self.user.personal_model().await? {
            _ if self.is_group => elements.push(paragraph(self.language.say(
                "A group uses the shared model. Set up your own in a private chat.",
                "群聊使用公共模型。个人模型请在私聊中设置。",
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
                let warning = self.language.say(
                    "Your calls go back to the shared model.",
                    "之后将改用公共模型。",
                );
                elements.extend([
                    paragraph(&facts.join(" · ")),
                    paragraph(self.language.say(
                        "It is used in place of the model below.",
                        "它会代替下方选择的模型。",
                    )),
                    self.controls.grave_button(
                        self.language.say("Delete", "删除"),
                        warning,
                        &Action::DeleteModel,
                    ),
                ]);
            }
            None => elements.push(self.model_form()),
        }
        elements.push(json!({ "tag": "hr" }));
        elements.extend(self.fields("model"));
        elements.push(heading(self.language.say("Concurrency", "并发控制")));
        elements.extend(self.fields("concurrency"));
        Ok(elements)
    }

    fn model_form(&self) -> Value {
        let input = |name, label, hint, kind| {
            json!({
                "tag": "input", "name": name, "label": plain(label), "placeholder": plain(hint), "input_type": kind,
                "required": name != "base_url", "max_length": 1000, "width": "fill",
            })
        };
        let mut save = self.controls.button(
            self.language.say("Save", "保存"),
            "primary",
            &Action::SaveModel,
        );
        save["name"] = "save".into();
        save["form_action_type"] = "submit".into();
        json!({ "tag": "form", "name": "personal_model", "elements": [
            input("model", self.language.say("Model", "模型"), "provider/model", "text"),
            input("base_url", "Base URL", self.language.say("Empty for the provider's own", "留空则使用服务商的默认地址"), "text"),
            input("api_key", "API Key", self.language.say("Stored encrypted", "加密保存"), "password"),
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
            .bot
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
                .bot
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
        let limit = ceiling.map(|most| {
            format!(
                " ({}{most})",
                self.language.say("the operator allows ", "管理员上限 ")
            )
        });
        let label = field.label.text().translate(self.language) + &limit.unwrap_or_default();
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
            (_, "default") => self.language.say("Default", "默认").into(),
            (_, "0") if field.key == "max_context" => {
                self.language.say("The model's size", "模型的上限").into()
            }
            (Kind::Limit { .. }, "0") => self.language.say("Unlimited", "不限").into(),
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
        let mut tools = match role.tools.as_deref() {
            None => self.language.say("all", "全部").to_owned(),
            Some([]) => self.language.say("none", "无").to_owned(),
            Some(tools) => tools.join(", "),
        };
        if !role.disallowed_tools.is_empty() {
            tools += &format!(
                "{}{}",
                self.language.say("; never ", "；禁用 "),
                role.disallowed_tools.join(", ")
            );
        }
        let last = match &role.broken {
            Some(why) => format!("{}{why}", self.language.say("Cannot be used: ", "不可用：")),
            None => format!("{}{tools}", self.language.say("Tools: ", "工具：")),
        };
        let name = headline(&role.name, 60)
            + if role.lead {
                self.language.say(" (lead)", "（主代理）")
            } else {
                ""
            };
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
        let waiting = self.language.say("waiting", "个等待");
        let learned = figures
            .learned_limit
            .map_or(self.language.say("none yet", "暂无").into(), |limit| {
                limit.to_string()
            });
        let agents = format!(
            "{} · {} {waiting}",
            figures.census.subagents, figures.census.queued_subagents
        );
        let today = figures
            .tokens_today
            .zip(figures.daily_tokens)
            .map(|(used, allowed)| format!("{used} / {allowed}"));
        let rows = [
            (
                self.language.say("Shared model calls", "公共 LLM 调用"),
                Some(slash::lane_load(shared, self.language)),
            ),
            (
                self.language.say("Personal model calls", "个人 LLM 调用"),
                Some(slash::lane_load(personal, self.language)),
            ),
            (
                self.language
                    .say("Learned provider limit", "探测到的服务商并发上限"),
                Some(learned),
            ),
            (
                self.language.say("Sub-agents at work", "运行中的子代理"),
                Some(agents),
            ),
            (
                self.language
                    .say("429s in the last minute", "最近一分钟的 429"),
                Some((shared.recent_rejections + personal.recent_rejections).to_string()),
            ),
            (
                self.language
                    .say("Tokens since the server started", "服务启动以来的 token"),
                Some((shared.usage.tokens() + personal.usage.tokens()).to_string()),
            ),
            (self.language.say("Tokens today", "今日 token"), today),
        ];
        let rows = rows
            .into_iter()
            .filter_map(|(label, value)| Some(row([paragraph(label), paragraph(&value?)])));
        Ok(rows
            .chain([self.controls.button(
                self.language.say("Refresh", "刷新"),
                "default",
                &Action::Show { tab: Tab::Metrics },
            )])
            .collect())
    }
}
