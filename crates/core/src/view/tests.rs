//! Scenarios in, views out. Journals are written as they are stored.

use serde_json::{Value, json};

use super::*;
use crate::{event::Entry, id::AgentId, run::Status, state::State};

/// A journal that is being written, with all who follow it. Each entry is checked against each of them.
struct Scene {
    projector: Projector,
    /// A reader's copy, which only applies changes.
    copy: View,
    /// A projector with no history, which is replaced by its own stored checkpoint at each rest.
    present: Projector,
    state: State,
    at: u64,
    updates: Vec<ViewUpdate>,
}

impl Scene {
    /// A session whose lead has been asked something, and has begun its run.
    fn new() -> Self {
        let mut scene = Self {
            projector: Projector::with_history(),
            copy: View::default(),
            present: Projector::default(),
            state: State::new("ann", "s", 0),
            at: 1_000_000,
            updates: Vec::new(),
        };
        scene.ask("hello");
        scene
    }

    fn view(&self) -> &View {
        self.projector.view()
    }

    fn add(&mut self, agent: &str, kind: &str, mut fields: Value) -> &mut Self {
        fields["seq"] = (self.view().position + 1).into();
        fields["at"] = self.at.into();
        fields["agent"] = agent.into();
        fields["type"] = kind.into();
        let entry: Entry = serde_json::from_value(fields).unwrap();
        self.state.apply(&entry);
        let update = self.projector.apply(&entry);
        assert_eq!(self.present.apply(&entry), update);
        if kind == "rested" {
            self.present = serde_json::from_value(json!(self.present.checkpoint())).unwrap();
        }
        self.follow(update)
    }

    fn signal(&mut self, signal: Signal) -> &mut Self {
        let update = self.projector.signal(&signal, self.at);
        assert_eq!(self.present.signal(&signal, self.at), update);
        self.follow(update)
    }

    fn follow(&mut self, update: ViewUpdate) -> &mut Self {
        self.copy.apply(&update);
        assert_eq!(&self.copy, self.view());
        assert_eq!(self.copy.status.spending.usage, self.state.usage);
        self.updates.push(update);
        self
    }

    fn after(&mut self, ms: u64) -> &mut Self {
        self.at += ms;
        self
    }

    fn ask(&mut self, text: &str) -> &mut Self {
        let message = json!({ "content": { "text": text }, "local_time": "noon" });
        self.add(
            "lead",
            "user_said",
            json!({ "command": text, "message": message }),
        );
        self.add("lead", "run_started", json!({ "run_id": self.next_run() }))
    }

    fn next_run(&self) -> String {
        format!("run-{}", self.view().position)
    }

    fn write(&mut self, offset: usize, text: &str) -> &mut Self {
        self.signal(Signal::Text {
            text: text.into(),
            offset,
            since: 0,
        })
    }

    fn reply(&mut self, agent: &str, text: &str, calls: &[(&str, Value)]) -> &mut Self {
        let call = |(name, arguments): &(&str, Value)| json!({ "id": "c", "name": name, "arguments": arguments.to_string() });
        let reply = json!({ "text": text, "calls": calls.iter().map(call).collect::<Vec<_>>() });
        let timing = json!({ "queued_ms": 10, "model_ms": 90 });
        let fields =
            json!({ "reply": reply, "usage": usage(1), "timing": timing, "allowance": 1000 });
        self.after(100).add(agent, "replied", fields)
    }

    fn retry(&mut self, agent: &str, outage_left_ms: Option<u64>) -> &mut Self {
        let timing = json!({ "queued_ms": 0, "model_ms": 0 });
        let fields = json!({ "error": "down", "delay_ms": 50, "timing": timing, "outage_left_ms": outage_left_ms });
        self.add(agent, "retrying", fields)
    }

    fn end_call(&mut self, agent: &str, call: usize, output: &str, failed: bool) -> &mut Self {
        let fields =
            json!({ "call": call, "content": { "text": output }, "ms": 20, "failed": failed });
        self.after(20).add(agent, "call_ended", fields)
    }

    fn start(&mut self, agent: &str, text: &str, origin: Value) -> &mut Self {
        let run_id = self.next_run();
        let work = json!({ "run_id": run_id, "parent": "lead", "role": "worker", "title": "Job", "text": text, "origin": origin });
        self.add(agent, "run_queued", work)
            .add(agent, "run_started", json!({ "run_id": run_id }))
    }

    fn set_goal(&mut self, goal: &str, revision: u32) -> &mut Self {
        let fields = json!({ "name": goal, "intent": "write it", "done": "it exists" });
        self.add(
            "lead",
            "goal_set",
            json!({ "goal_id": goal, "revision": revision, "fields": fields }),
        )
    }

    fn delegate(&mut self, agent: &str, goal: &str, send_back: Option<&str>) -> &mut Self {
        let brief = json!({ "assignment": { "title": "Job", "task": "Do it", "acceptance_criteria": ["done"] } });
        let text = send_back.map_or(brief.to_string(), |reason| format!("Sent back:\n{reason}"));
        let binding = json!({ "goal_id": goal, "goal_revision": 1 });
        self.start(agent, &text, json!({ "kind": "background", "binding": binding, "check": "make", "send_back": send_back.is_some() }))
    }

    fn end(&mut self, agent: &str, status: &str, error: Option<&str>) -> &mut Self {
        self.add(
            agent,
            "run_ended",
            json!({ "run_id": "", "status": status, "error": error, "changes": changes() }),
        )
    }

    fn merge(&mut self, agent: &str, conflicts: Value) -> &mut Self {
        let mut changes = changes();
        changes["left_out"] = json!([{ "path": "b.txt", "reason": "too large" }]);
        self.add(
            agent,
            "merge_planned",
            json!({ "id": "m", "plan": null, "changes": changes, "asker": { "call": 0 } }),
        );
        self.add(agent, "merge_ended", json!({ "conflicts": conflicts }))
    }

    fn rest(&mut self) -> &mut Self {
        self.add(
            "lead",
            "rested",
            json!({ "ending": { "kind": "done" }, "open_goals": 0 }),
        )
    }

    fn spoken(&self, layout: Layout) -> String {
        let mut speech = Speech::new(layout);
        let say = |change| {
            speech.take(change);
            speech.say()
        };
        self.updates
            .iter()
            .flat_map(|update| &update.changes)
            .map(say)
            .collect()
    }

    fn items(&self, agent: &str, kind: &str) -> Vec<Value> {
        let items = self
            .view()
            .transcript(&agent.into())
            .iter()
            .map(|item| json!(item));
        items.filter(|item| item["kind"] == kind).collect()
    }

    fn goal(&self, id: &str) -> &GoalView {
        &self.view().goals[&id.into()]
    }

    fn agent(&self, id: &str) -> &AgentView {
        &self.view().agents[&id.into()]
    }
}

fn usage(input: u64) -> Value {
    json!({ "input": input, "output": 0, "nanodollars": input })
}

fn changes() -> Value {
    let file =
        json!({ "path": "a.txt", "change": "added", "added": 1, "removed": 0, "patch": "+a" });
    json!({ "files": [file], "fingerprint": "f" })
}

#[test]
fn a_retry_starts_the_draft_over_and_speech_repeats_nothing_and_loses_nothing() {
    let mut scene = Scene::new();
    scene.write(0, "你好, wor").retry("lead", None);
    assert_eq!(scene.view().draft, "");
    scene.write(0, "你").write(3, "好, world");
    assert_eq!(scene.view().draft, "你好, world");
    scene.reply("lead", "你好, world.", &[]);
    assert_eq!(scene.view().draft, "");
    scene
        .write(0, "It is red")
        .write(0, "It is ")
        .write(6, "blue")
        .reply("lead", "It is blue.", &[]);
    scene
        .reply("lead", " ", &[])
        .write(0, "Cut")
        .end("lead", "cancelled", None);
    assert_eq!(
        scene.spoken(Layout::Paragraphs),
        "你好, world.\n\nIt is red\n\nIt is blue.\n\nCut"
    );
    assert_eq!(
        scene.spoken(Layout::Lines),
        "你好, world.\nIt is red\nIt is blue.\nCut\n"
    );
}

#[test]
fn spending_counts_every_paid_call_and_no_cached_reply() {
    let mut scene = Scene::new();
    let timing = json!({ "queued_ms": 0, "model_ms": 0 });
    scene.add(
        "lead",
        "lead_chosen",
        json!({ "role": "a", "handoff": false, "usage": usage(10) }),
    );
    let routed = scene.view().status.spending;
    scene
        .add("lead", "retrying", json!({ "error": "e", "delay_ms": 0, "timing": timing, "usage": usage(100) }))
        .add("lead", "withdrawn", json!({ "parts": [], "error": "e", "usage": usage(1_000) }))
        .add("lead", "compacted", json!({ "dropped": 0, "preface": [], "usage": usage(10_000) }))
        .add("lead", "replied", json!({ "reply": {}, "usage": usage(7), "timing": timing, "allowance": 0, "cached": true }))
        .reply("lead", "Hi.", &[]);
    let spending = scene.view().status.spending;
    assert_eq!(
        json!(spending),
        json!({ "calls": 5, "usage": usage(11_111) })
    );
    assert_eq!(
        json!(spending.since(&routed)),
        json!({ "calls": 4, "usage": usage(11_101) })
    );
    assert_eq!(scene.view().lead().usage, spending.usage);
}

#[test]
fn calls_show_their_diff_state_and_output() {
    let mut scene = Scene::new();
    let edit = json!({ "path": "a.txt", "old": "one\ntwo", "new": "one\n2", "all": true });
    let calls = [
        ("edit", edit),
        ("shell", json!({ "command": "make" })),
        ("read", json!([1])),
    ];
    scene
        .reply("lead", "", &calls)
        .end_call("lead", 0, "Edited.", false);
    scene.add("lead", "call_started", json!({ "call": 1 }));
    assert_eq!(
        scene.view().lead().latest_call.as_deref(),
        Some("shell make")
    );
    let shown = |scene: &Scene| scene.items("lead", "reply")[0]["calls"].clone();
    let calls = shown(&scene);
    assert_eq!(calls[0]["diff"], " one\n-two\n+2\n");
    assert_eq!(
        calls[0]["arguments"],
        json!([{ "name": "path", "value": "a.txt" }, { "name": "all", "value": "true" }])
    );
    assert_eq!(
        calls[2]["arguments"],
        json!([{ "name": "arguments", "value": "[1]" }])
    );
    assert_eq!(
        [0, 1, 2].map(|call| &calls[call]["progress"]["status"]),
        ["completed", "running", "pending"]
    );

    scene
        .end_call("lead", 1, "no rule", true)
        .end_call("lead", 2, "bad", true);
    let progress = &shown(&scene)[1]["progress"];
    assert_eq!(
        [&progress["status"], &progress["output"]],
        ["failed", "no rule"]
    );
    assert_eq!(scene.view().lead().doing, None);
}

#[test]
fn sub_agents_answer_their_calls_and_the_clock_stands_still_at_rest() {
    let mut scene = Scene::new();
    scene.reply(
        "lead",
        "",
        &[("subagent", json!({})), ("subagent", json!({}))],
    );
    for (call, agent) in ["one", "two"].into_iter().enumerate() {
        scene.start(agent, "Do it", json!({ "kind": "blocking", "call": call }));
    }
    scene
        .reply("two", "Done.", &[])
        .end("two", "completed", None);
    scene.after(300).end("one", "failed", Some("broke"));
    scene
        .end("lead", "completed", None)
        .rest()
        .after(60_000)
        .ask("again")
        .reply("lead", "Hi.", &[]);

    let calls = &scene.items("lead", "reply")[0]["calls"];
    assert_eq!(calls[0]["progress"]["status"], "failed");
    assert_eq!(calls[1]["progress"]["output"], "Done.");
    assert_eq!(
        ["one", "two"].map(|id| scene.agent(id).finished_last),
        [true, false]
    );
    let view = scene.view();
    assert_eq!(
        (view.status.working_sub_agents, view.status.most_sub_agents),
        (0, 2)
    );
    assert_eq!(view.history.pauses, [500]);
    let spans: Vec<_> = view.history.spans[&AgentId::lead()]
        .iter()
        .map(|span| (span.kind, span.from, span.to))
        .collect();
    use SpanKind::*;
    assert_eq!(
        spans,
        [
            (Permit, 0, 10),
            (Model, 10, 100),
            (Children, 100, 500),
            (Run, 0, 500),
            (Permit, 500, 510),
            (Model, 510, 600)
        ]
    );
    assert_eq!(scene.present.view().agents.len(), 1);
}

#[test]
fn a_goal_has_its_brief_check_and_history() {
    let mut scene = Scene::new();
    let passed = json!({ "outcome": { "passed": true, "output": "ok" }, "retry": false });
    let check = |scene: &Scene| scene.agent("sub").run.as_ref().unwrap().check.is_some();
    scene.set_goal("notes", 1).delegate("sub", "notes", None);
    assert_eq!(scene.goal("notes").brief.as_ref().unwrap().task, "Do it");
    scene.add("sub", "posted", json!({ "text": crate::report::steering("be brief"), "source": "steering", "wakes": false }));
    scene
        .add("sub", "check_ended", passed.clone())
        .end("sub", "completed", None);
    scene.add("lead", "recommended", json!({ "goal_id": "notes" }));
    assert_eq!(
        (scene.goal("notes").state, check(&scene)),
        (GoalState::AwaitingUser, true)
    );

    scene.merge("sub", json!([crate::event::Conflict::disk_full()]));
    assert_eq!(scene.goal("notes").state, GoalState::AwaitingUser);
    scene.merge("sub", json!([{ "path": "a.txt", "reason": "changed" }]));
    assert_eq!(scene.goal("notes").state, GoalState::Conflict);
    scene.delegate("sub", "notes", Some("redo it")).add(
        "sub",
        "delivered",
        json!({ "allowance": 1000 }),
    );
    scene
        .add("sub", "check_ended", passed.clone())
        .end("sub", "completed", None);
    scene.add("sub", "recheck_started", json!({ "changes": changes() }));
    assert_eq!(
        (scene.view().status.recheck.is_some(), check(&scene)),
        (true, false)
    );
    scene
        .add("sub", "recheck_ended", passed)
        .merge("sub", json!([]));
    scene.add(
        "lead",
        "goal_closed",
        json!({ "goal_id": "notes", "accepted": true }),
    );

    assert_eq!(
        scene.goal("notes").merged.as_ref().unwrap().files[0].patch,
        None
    );
    assert_eq!(scene.items("lead", "left_out").len(), 1);
    let steps = json!(scene.view().history.goal_steps)["notes"].take();
    let kinds: Vec<_> = steps
        .as_array()
        .unwrap()
        .iter()
        .map(|step| step["kind"].as_str().unwrap())
        .collect();
    assert_eq!(
        kinds.join(" "),
        "set delegated steered finished recommended conflict sent_back finished rechecked accepted"
    );
    assert_eq!(
        [&steps[2]["message"], &steps[6]["reason"]],
        ["be brief", "redo it"]
    );
}

#[test]
fn work_on_an_earlier_revision_bears_on_no_goal() {
    let mut scene = Scene::new();
    scene
        .set_goal("notes", 1)
        .delegate("sub", "notes", None)
        .end("sub", "completed", None);
    scene
        .add("sub", "recheck_started", json!({ "changes": changes() }))
        .set_goal("notes", 2);
    assert_eq!(scene.view().status.recheck, None);
    scene
        .delegate("sub", "notes", None)
        .set_goal("notes", 3)
        .end("sub", "superseded", None);
    assert_eq!(scene.goal("notes").state, GoalState::Unowned);
    assert_eq!(
        scene.agent("sub").run.as_ref().unwrap().status,
        Status::Superseded
    );
}

#[test]
fn an_outage_and_a_failure_are_each_told_once() {
    let mut scene = Scene::new();
    scene.set_goal("notes", 1).delegate("sub", "notes", None);
    scene
        .retry("sub", Some(90_000))
        .retry("lead", Some(80_000))
        .retry("sub", Some(70_000));
    scene.signal(Signal::Asking("sub".into()));
    assert!(scene.agent("sub").is_model_down);
    scene
        .end("lead", "failed", Some("broke"))
        .add("lead", "run_started", json!({ "run_id": "r" }));
    scene
        .end("lead", "failed", Some("broke"))
        .ask("again")
        .end("lead", "failed", Some("broke"));
    let notices = scene.items("lead", "notice");
    let kinds: Vec<_> = notices.iter().map(|item| &item["notice"]["kind"]).collect();
    assert_eq!(kinds, ["outage", "failed", "failed"]);
    assert_eq!(notices[0]["notice"]["minutes"], 2);
}

/// [`Scene`] makes the comparisons, after every entry and signal.
#[test]
fn changes_lead_from_any_view_to_the_next_and_a_checkpoint_says_the_same_changes() {
    for seed in 0..40 {
        let mut chance = fastrand::Rng::with_seed(seed);
        let mut scene = Scene::new();
        for turn in 0..12 {
            let agent = format!("sub-{turn}");
            let status = ["completed", "failed", "cancelled"][chance.usize(..3)];
            scene
                .after(chance.u64(..3_000))
                .signal(Signal::Waiting(AgentId::lead()));
            scene.signal(Signal::Asking(AgentId::lead())).write(0, "So");
            match chance.u8(..5) {
                0 => scene
                    .retry("lead", chance.bool().then_some(1_000))
                    .signal(Signal::Trouble("full".into())),
                1 => scene.reply("lead", "So.", &[("read", json!({}))]).end_call(
                    "lead",
                    0,
                    "a",
                    chance.bool(),
                ),
                2 => {
                    scene.reply("lead", "", &[("subagent", json!({}))]);
                    scene.start(&agent, "Do it", json!({ "kind": "blocking", "call": 0 }));
                    scene.reply(&agent, "Done.", &[]).end(&agent, status, None)
                }
                3 => {
                    scene
                        .set_goal(&agent, 1)
                        .delegate(&agent, &agent, None)
                        .end(&agent, status, None);
                    scene
                        .end("lead", "completed", None)
                        .rest()
                        .ask("accept it")
                        .merge(&agent, json!([]));
                    scene.add(
                        "lead",
                        "goal_closed",
                        json!({ "goal_id": agent, "accepted": chance.bool() }),
                    )
                }
                _ => scene
                    .end("lead", status, Some("broke"))
                    .rest()
                    .after(5_000)
                    .ask("more"),
            };
        }
        let stored = serde_json::to_string(scene.view()).unwrap();
        assert_eq!(
            &serde_json::from_str::<View>(&stored).unwrap(),
            scene.view()
        );
    }
}
