//! The simulated people: they talk, cancel, judge, steer and change their limits at random moments.

use std::{path::Path, time::Duration};

use depute_core::command::{Command, Review, Steer, Verdict};
use depute_store::{Store, UserRow};
use serde_json::json;

use super::{
    model::FORBIDDEN,
    world::{SESSIONS, World},
};
use crate::{Activity, Result, Runtime, Session};

/// Lines of the file that every agent edits. Neighbours conflict, and the others merge.
pub const SLOTS: usize = 4;
pub const GOALS: [&str; 3] = ["g0", "g1", "g2"];

pub async fn set_up(store: &Store, root: &Path) {
    for user in ["ann", "bob"] {
        let workspace = root.join(user);
        std::fs::create_dir(&workspace).unwrap();
        std::fs::write(
            workspace.join("shared"),
            (0..SLOTS)
                .map(|slot| format!("slot{slot}:\n"))
                .collect::<String>(),
        )
        .unwrap();
        store
            .add_user(
                &UserRow {
                    name: user.into(),
                    workspace: workspace.to_str().unwrap().into(),
                },
                user,
            )
            .await
            .unwrap();
    }
}

/// Makes the moves that are left, lets every session come to rest, and resumes what has failed.
pub async fn play(world: &World, runtime: &Runtime) {
    let mut sessions = Vec::new();
    for (user, name) in SESSIONS {
        let user = runtime.user(user).await.unwrap();
        let limit = user.settings().await.unwrap().llm_max_concurrent;
        world.facts().limits.insert(user.name().into(), limit);
        sessions.push(user.session(name).unwrap());
    }
    while world.facts().moves_left > 0 {
        let (session, pause) = {
            let mut facts = world.facts();
            facts.moves_left -= 1;
            (
                &sessions[facts.chance.usize(..7).saturating_sub(4)],
                facts.pause(400),
            )
        };
        // A refusal or a full disk is an answer like any other.
        let _ = act(world, session).await;
        tokio::time::sleep(pause).await;
        count_permits(world, runtime, session).await;
    }
    wait_for_rest(world, runtime, &sessions).await;
    for session in &sessions {
        // A session that has had no message refuses this.
        let _ = session.resume().await;
    }
    wait_for_rest(world, runtime, &sessions).await;
}

async fn wait_for_rest(world: &World, runtime: &Runtime, sessions: &[Session]) {
    for session in sessions {
        while session
            .summary()
            .await
            .unwrap()
            .is_some_and(|summary| summary.state == Activity::Working)
        {
            tokio::time::sleep(Duration::from_millis(370)).await;
            count_permits(world, runtime, session).await;
        }
    }
}

/// Once all that can happen at this instant has, only requests hold permits.
async fn count_permits(world: &World, runtime: &Runtime, session: &Session) {
    let user = session.user().name();
    let differs = || {
        let held = runtime
            .engine
            .tenants
            .all()
            .iter()
            .find(|tenant| tenant.name == user)
            .map_or(0, |tenant| tenant.shared_lane.figures().in_flight);
        held != world.facts().in_flight.get(user).copied().unwrap_or(0)
    };
    for _ in 0..200 {
        if !differs() {
            return;
        }
        tokio::task::yield_now().await;
    }
    panic!("invariant 7: {user} holds a permit that no request is using");
}

async fn act(world: &World, session: &Session) -> Result<()> {
    let exists = session.summary().await?.is_some();
    let (roll, goal) = {
        let chance = &mut world.facts().chance;
        (
            chance.u32(..100),
            GOALS[chance.usize(..GOALS.len())].to_owned(),
        )
    };
    let command = match roll {
        0..15 => return resize(world, session).await,
        15..25 if exists => Command::Cancel,
        25..30 if exists => Command::Resume,
        30..33 if exists => Command::Compact,
        33..40 if exists => Command::Steer(Steer {
            goal,
            message: "a hint".into(),
        }),
        40..60 if exists => {
            let runs = session.overview().await?.runs;
            let chance = &mut world.facts().chance;
            let run_id = chance.choice(
                runs.iter()
                    .filter(|run| run.progress_binding.is_some())
                    .collect::<Vec<_>>(),
            );
            let goal = run_id
                .and_then(|run| run.progress_binding.as_ref())
                .map_or(goal, |binding| binding.goal_id.to_string());
            let verdict = [
                Verdict::Accept,
                Verdict::Accept,
                Verdict::SendBack,
                Verdict::Drop,
            ][chance.usize(..4)];
            Command::Review(Review {
                goal,
                verdict,
                reason: Some("why".into()),
                run_id: run_id.map(|run| run.run_id.clone()),
            })
        }
        _ => {
            let word = if roll >= 96 { FORBIDDEN } else { "" };
            let text = format!(
                "{} {word} from:{}",
                world.facts().unique("message"),
                session.user().name()
            );
            session.send(&text).await?;
            world.facts().acknowledged.insert(text);
            return Ok(());
        }
    };
    session.submit(&command).await.map(drop)
}

async fn resize(world: &World, session: &Session) -> Result<()> {
    let user = session.user();
    let (calls, slots) = {
        let mut facts = world.facts();
        let calls = facts.chance.usize(1..4);
        // While the change is under way, either limit may be in force.
        facts
            .limits
            .entry(user.name().into())
            .and_modify(|limit| *limit = calls.max(*limit));
        (calls, facts.chance.usize(0..3))
    };
    let changes = json!({ "llm_max_concurrent": calls, "subagent_max_concurrent": slots });
    user.change_settings(serde_json::from_value(changes).unwrap())
        .await?;
    // A permit that was given just before is about to be used.
    tokio::time::sleep(Duration::from_millis(1)).await;
    world.facts().limits.insert(user.name().into(), calls);
    Ok(())
}
