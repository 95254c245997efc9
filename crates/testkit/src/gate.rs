//! Lets a test decide when an answer is sent.

use tokio::sync::watch;

/// Holds answers back until a test opens it. It then stays open.
#[derive(Clone, Debug, Default)]
pub struct Gate(watch::Sender<bool>);

impl Gate {
    /// A closed gate.
    pub fn new() -> Self {
        Self::default()
    }

    /// Lets everyone through.
    pub fn open(&self) {
        self.0.send_replace(true);
    }

    /// Returns once the gate is open.
    pub async fn wait(&self) {
        self.0
            .subscribe()
            .wait_for(|open| *open)
            .await
            .expect("this gate holds the sender");
    }
}
