//! The real program as a Feishu bot, against the stand-in.

mod changes;
mod cluster;
mod conversation;
mod faults;
mod people;
mod settings;
mod work;

use std::{fs, time::Duration};

pub use depute_testkit::feishu::{APP_ID, APP_SECRET, Feishu, Sent, Trouble};
use serde_json::Value;

use crate::site::*;

/// Two people with their private chats, and a group that the first owns.
const A: &str = "ou_a";
const B: &str = "ou_b";
const DM_A: &str = "oc_a";
const DM_B: &str = "oc_b";
const GROUP: &str = "oc_group";

struct Office {
    site: Site,
    feishu: Feishu,
}

impl Office {
    async fn at(site: Site) -> Self {
        let feishu = Feishu::start().await;
        feishu.add_group(GROUP, &[(A, "甲"), ("ou_c", "丙"), (B, "乙")]);
        Self { site, feishu }
    }

    async fn open(cast: Cast, config: &str) -> (Self, Node) {
        let office = Self::at(Site::new(cast).await).await;
        office.site.write("../home/config.toml", config);
        let node = office.node(&[]).await;
        (office, node)
    }

    async fn node(&self, env: &[(&str, &str)]) -> Node {
        self.start(self.site.command(&[]), env).await
    }

    async fn start(&self, mut program: tokio::process::Command, env: &[(&str, &str)]) -> Node {
        program
            .env("FEISHU_BASE_URL", self.feishu.url())
            .env("FEISHU_APP_ID", APP_ID);
        program
            .env("FEISHU_APP_SECRET", APP_SECRET)
            .envs(env.iter().copied());
        let log = fs::File::options()
            .create(true)
            .append(true)
            .open(self.site.at("../log"))
            .unwrap();
        Node::logging(program, log.into()).await
    }

    async fn kill(&self, mut node: Node) {
        node.child.kill().await.unwrap();
        soon(self.feishu.until_connected(0)).await;
    }

    fn store(&self) -> depute_store::Store {
        depute_store::Store::sqlite(&self.site.at("../home")).unwrap()
    }

    /// Waits until the values in one of the bot's ledgers are `wanted`.
    async fn until_ledger(&self, name: &str, wanted: impl Fn(&[String]) -> bool) {
        let store = self.store();
        let kind = format!("ledger:feishu-{name}");
        let values = async || {
            store
                .records("", &kind)
                .await
                .unwrap()
                .into_iter()
                .map(|record| record.value)
        };
        eventually(async || wanted(&values().await.collect::<Vec<_>>()).then_some(())).await;
    }

    /// Waits until the bot has nothing to read and nothing to send.
    async fn at_rest(&self) {
        for name in ["inbox", "duties"] {
            self.until_ledger(name, <[_]>::is_empty).await;
        }
    }

    fn log(&self) -> String {
        self.site.read("../log").unwrap_or_default()
    }

    async fn logged(&self, words: &str) {
        eventually(async || self.log().contains(words).then_some(())).await;
    }

    async fn say(&self, person: &str, chat: &str, text: &str) -> Value {
        soon(self.feishu.say(person, chat, text)).await
    }

    async fn shown(&self, chat: &str, words: &str) -> Sent {
        let shown =
            tokio::time::timeout(Duration::from_secs(40), self.feishu.shown(chat, words)).await;
        shown.unwrap_or_else(|_| {
            panic!(
                "no {words:?} in {:#?}\n{}{:?}",
                self.texts(chat),
                self.log(),
                self.faults()
            )
        })
    }

    /// Says something, and waits for an answer with these words.
    async fn ask(&self, person: &str, chat: &str, text: &str, answer: &str) -> Sent {
        self.say(person, chat, text).await;
        self.shown(chat, answer).await
    }

    /// Uses a control of a card as it now stands, and returns the toast's words.
    async fn click(&self, person: &str, card: &Sent, label: &str, input: Value) -> String {
        self.feishu
            .click(person, &self.now(card), label, input)
            .await["content"]
            .as_str()
            .unwrap_or_default()
            .into()
    }

    fn now(&self, message: &Sent) -> Sent {
        self.feishu
            .sent(&message.chat)
            .into_iter()
            .find(|sent| sent.id == message.id)
            .unwrap()
    }

    fn texts(&self, chat: &str) -> Vec<String> {
        self.feishu.sent(chat).iter().map(Sent::text).collect()
    }

    fn faults(&self) -> Vec<String> {
        let mut faults = [self.feishu.faults(), self.site.provider.faults()].concat();
        // Each process paces only itself, so two can meet a chat's rate limit. They then wait and try again.
        if self.log().matches("\"listening\"").count() > 1 {
            faults.retain(|fault| !fault.starts_with("(230020"));
        }
        faults
    }

    async fn setting(&self, user: &str, key: &str) -> Value {
        serde_json::from_str::<Value>(&self.site.ok(&["settings", "--json", "--user", user]).await)
            .unwrap()[key]
            .take()
    }
}

/// Every test also checks that no rule of Feishu's or of the provider's was broken.
impl Drop for Office {
    fn drop(&mut self) {
        assert!(
            std::thread::panicking() || self.faults().is_empty(),
            "{:#?}",
            self.faults()
        );
    }
}

/// A lead that repeats the last word that it was told.
fn echo() -> Cast {
    Cast::new().part_fn("", |asked| say(format!("heard {}", last_word(asked))))
}

/// The time follows it, in brackets.
fn last_word(asked: &Asked) -> &str {
    asked
        .news
        .rsplit_once('[')
        .and_then(|(words, _)| words.split_whitespace().last())
        .unwrap_or_default()
}

fn id_of(event: &Value) -> &str {
    event["event"]["message"]["message_id"].as_str().unwrap()
}
