//! Asking for work that one node at a time does.

use std::{collections::HashMap, sync::Arc};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};

/// Its JSON is the key of a node's claim on it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Job {
    /// Deal with the stored messages of this chat, in order.
    Read(String),
    /// Send what is new in the session with this route.
    Deliver(String),
    /// Send the answer to the command with this id, when it comes.
    Answer(String),
}

/// The jobs that this node has been asked for. Each is queued or running at most once.
#[derive(Clone)]
pub struct JobQueue {
    /// For each job, whether it has been asked for again since it last began.
    unfinished: Arc<Mutex<HashMap<Job, bool>>>,
    sender: UnboundedSender<Job>,
}

impl JobQueue {
    /// A queue, and the end from which its jobs are run.
    pub fn new() -> (Self, UnboundedReceiver<Job>) {
        let (sender, receiver) = mpsc::unbounded_channel();
        let unfinished = Arc::default();
        (Self { unfinished, sender }, receiver)
    }

    /// Asks for a job. If it is under way, it runs once more when it has finished.
    pub fn push(&self, job: Job) {
        let mut unfinished = self.unfinished.lock();
        let is_under_way = unfinished.contains_key(&job);
        unfinished.insert(job.clone(), is_under_way);
        if !is_under_way {
            // If the bot has stopped, the next process finds the work in the database.
            let _ = self.sender.send(job);
        }
    }

    pub fn contains(&self, job: &Job) -> bool {
        self.unfinished.lock().contains_key(job)
    }

    /// Takes a job that has run off the queue. Returns false if it has been asked for again, and must run once more.
    pub fn finish(&self, job: &Job) -> bool {
        let mut unfinished = self.unfinished.lock();
        let is_asked_again = unfinished.remove(job) == Some(true);
        if is_asked_again {
            unfinished.insert(job.clone(), false);
        }
        !is_asked_again
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_job_that_is_asked_for_while_it_runs_is_run_once_more() {
        let (queue, mut queued) = JobQueue::new();
        let job = Job::Read("chat".into());
        for _ in 0..3 {
            queue.push(job.clone());
        }
        assert_eq!(queued.try_recv().as_ref(), Ok(&job));
        assert!(queued.is_empty());
        assert!(!queue.finish(&job));
        assert!(queue.finish(&job));
        assert!(!queue.contains(&job));
    }
}
