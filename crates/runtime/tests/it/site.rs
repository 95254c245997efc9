//! A runtime with its own data folder and workspace, pointed at a scripted provider.

use std::{fs, path::PathBuf};

use depute::{
    Builder, Config, Detail, Feed, Outcome, Runtime, Session,
    core::run::{Run, Status},
};
use depute_core::event::{Entry, Event};
use depute_testkit::{Asked, Cast, Provider, script::soon};
use serde_json::Value;

pub struct Site {
    pub provider: Provider,
    pub runtime: Runtime,
    pub session: Session,
    root: tempfile::TempDir,
}

/// `config.toml` among the files goes to the data folder.
pub async fn begin(cast: Cast, files: &[(&str, &str)]) -> Site {
    begin_with(Provider::cast(cast).await, files, |builder| builder).await
}

pub async fn begin_with(
    provider: Provider,
    files: &[(&str, &str)],
    more: impl FnOnce(Builder) -> Builder,
) -> Site {
    let root = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    fs::create_dir(root.path().join("workspace")).unwrap();
    for (name, content) in files {
        let path = root
            .path()
            .join(if *name == "config.toml" {
                "home"
            } else {
                "workspace"
            })
            .join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content.replace("PROVIDER_URL", &provider.url())).unwrap();
    }
    let runtime = more(builder(&root, &provider)).build().await.unwrap();
    let session = runtime
        .local(root.path().join("workspace"))
        .unwrap()
        .session("s")
        .unwrap();
    Site {
        provider,
        runtime,
        session,
        root,
    }
}

fn builder(root: &tempfile::TempDir, provider: &Provider) -> Builder {
    let env = [
        (
            "DEPUTE_HOME",
            root.path().join("home").display().to_string(),
        ),
        ("HOME", root.path().join("user").display().to_string()),
        ("DEPUTE_MODEL", "openai/scripted".into()),
        ("OPENAI_BASE_URL", provider.url()),
        ("OPENAI_API_KEY", "the-shared-key".into()),
    ];
    Runtime::builder()
        .with_everything()
        .config(Config::from_env(env.map(|(name, value)| (name.to_owned(), value)).into()).unwrap())
}

/// The next entry of the journal, as far as the event stream shows it.
pub async fn next_entry(feed: &mut Feed) -> Entry {
    loop {
        let update = soon(feed.recv()).await.unwrap();
        if update.seq().is_some() {
            return serde_json::from_value(update.event()).unwrap();
        }
    }
}

impl Site {
    pub fn at(&self, name: &str) -> PathBuf {
        self.root.path().join("workspace").join(name)
    }

    pub fn read(&self, name: &str) -> Option<String> {
        fs::read_to_string(self.at(name)).ok()
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.at(name), content).unwrap();
    }

    pub fn seen(&self, mark: &str) -> Vec<Asked> {
        self.provider.seen(mark)
    }

    pub async fn set(&self, settings: Value) {
        self.session
            .user()
            .change_settings(serde_json::from_value(settings).unwrap())
            .await
            .unwrap();
    }

    /// Sends a message, and waits for rest.
    pub async fn run(&self, text: &str) -> Outcome {
        self.session.send(text).await.unwrap();
        self.rest().await
    }

    /// Waits for the rest that follows the latest command.
    pub async fn rest(&self) -> Outcome {
        let mut position = 0;
        let mut feed = self.session.follow(0, Detail::Replies).await.unwrap();
        loop {
            let entry = next_entry(&mut feed).await;
            if let Event::Rested { .. } = entry.event {
                let overview = self.session.overview().await.unwrap();
                if overview.position == entry.seq
                    && overview.summary.state == depute::Activity::Idle
                {
                    return self
                        .session
                        .wait(&depute::Receipt {
                            command: String::new(),
                            position,
                        })
                        .await
                        .unwrap();
                }
                position = entry.seq;
            }
        }
    }

    /// Waits until the provider has had `count` requests from the agents with this mark.
    pub async fn until_asked(&self, mark: &str, count: usize) {
        soon(
            self.provider
                .until(|log| log.iter().filter(|asked| asked.task.contains(mark)).count() >= count),
        )
        .await;
    }

    /// Waits until the journal holds `count` entries that match.
    pub async fn until_journaled(&self, count: usize, matches: impl Fn(&Entry) -> bool) {
        let mut feed = self.session.follow(0, Detail::Everything).await.unwrap();
        for _ in 0..count {
            while !matches(&next_entry(&mut feed).await) {}
        }
    }

    pub async fn until_sub_agents_end(&self, count: usize) {
        self.until_journaled(count, |entry| {
            !entry.agent.is_lead() && matches!(entry.event, Event::RunEnded { .. })
        })
        .await;
    }

    pub async fn until_lead_ends(&self, count: usize) {
        self.until_journaled(count, |entry| {
            entry.agent.is_lead() && matches!(entry.event, Event::RunEnded { .. })
        })
        .await;
    }

    pub async fn sub_runs(&self) -> Vec<Run> {
        self.session
            .overview()
            .await
            .unwrap()
            .runs
            .into_iter()
            .filter(|run| !run.agent_id.is_lead())
            .collect()
    }

    pub async fn statuses(&self) -> Vec<Status> {
        self.sub_runs().await.iter().map(|run| run.status).collect()
    }

    /// How many stages are on disk.
    pub fn stages(&self) -> usize {
        depute_workspace::Workspace::open(&self.at(""), &self.runtime.config().home)
            .unwrap()
            .stages()
            .unwrap()
            .len()
    }

    /// Stops the runtime where it stands, and starts another on the same data.
    pub async fn restart(&mut self) {
        self.restart_with(|builder| builder).await;
    }

    pub async fn restart_with(&mut self, more: impl FnOnce(Builder) -> Builder) {
        self.runtime.shutdown().await;
        self.runtime = more(builder(&self.root, &self.provider))
            .build()
            .await
            .unwrap();
        self.session = self
            .runtime
            .local(self.at(""))
            .unwrap()
            .session("s")
            .unwrap();
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        let faults = self.provider.faults();
        if std::thread::panicking() {
            eprintln!("the provider's faults: {faults:?}");
        } else {
            assert_eq!(faults, [""; 0]);
        }
    }
}
