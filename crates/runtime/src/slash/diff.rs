//! A goal's diff for someone who cannot wait for a check.

use depute_core::{event::Changes, id::RunId, state::State};

use crate::{Activity, Error, Result, Session};

/// As [`Session::diff`], but work that is being checked again is read from the journal, as its check holds the stage.
pub async fn goal_diff(session: &Session, goal: &str) -> Result<(RunId, Changes)> {
    let being_rechecked = |state: &State| {
        let run = state.run_of(state.goal(goal).ok()?.work.as_ref()?);
        (run.check.is_none() && run.check_to_uphold().is_some()).then(|| (run.run_id.clone(), run.changes.clone()))
    };
    let is_working = session.summary().await?.is_some_and(|summary| summary.state == Activity::Working);
    match session.inspect(being_rechecked).await?.filter(|_| is_working) {
        None => session.diff(goal).await,
        Some((run, changes)) if changes.files.iter().all(|file| file.patch.is_some()) => Ok((run, changes)),
        Some(_) => Err(Error::Refused("This work is being checked again; look when that has ended.".into())),
    }
}
