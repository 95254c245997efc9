//! A projector that starts from a stored checkpoint, and leaves checkpoints for later readers.
//!
//! Only readers project, so a session that nobody follows pays nothing for its view.

use depute_core::{
    SOURCE_HASH,
    event::Entry,
    view::{Projector, ViewUpdate},
};
use depute_store::{Checkpoint, SessionRow, Store};

use crate::{Result, engine::journal::Journals};

const KIND: &str = "view";
/// The entries from one checkpoint to the next. It must be a power of two.
const INTERVAL: u64 = 512;

pub(crate) struct Projection {
    pub projector: Projector,
    store: Store,
    session: String,
    /// The positions of the stored checkpoints, and the end of the journal, when this was opened.
    stored: Vec<u64>,
    end: u64,
}

impl Projection {
    /// The present of a session as of `position`, or as of the row's if that is earlier.
    pub async fn at(journals: &Journals, row: &SessionRow, position: u64) -> Result<Self> {
        let position = position.min(row.position);
        let checkpoints = checkpoints(journals, row).await?;
        let latest = checkpoints
            .iter()
            .rev()
            .filter(|checkpoint| checkpoint.position <= position)
            .find_map(|checkpoint| serde_json::from_str(&checkpoint.body).ok());
        Self::new(journals, row, &checkpoints, latest.unwrap_or_default())
            .advance(journals, position)
            .await
    }

    /// A session with its whole history, which takes a read of the whole journal.
    pub async fn with_history(journals: &Journals, row: &SessionRow) -> Result<Self> {
        let checkpoints = checkpoints(journals, row).await?;
        Self::new(journals, row, &checkpoints, Projector::with_history())
            .advance(journals, row.position)
            .await
    }

    pub fn position(&self) -> u64 {
        self.projector.view().position
    }

    /// Takes in the next entry. The reader does not wait for a checkpoint that falls due.
    pub fn apply(&mut self, entry: &Entry) -> ViewUpdate {
        let update = self.projector.apply(entry);
        if let Some(save) = self.save_if_due() {
            tokio::spawn(save);
        }
        update
    }

    fn new(
        journals: &Journals,
        row: &SessionRow,
        checkpoints: &[Checkpoint],
        projector: Projector,
    ) -> Self {
        Self {
            projector,
            store: journals.store.clone(),
            session: row.id.clone(),
            stored: checkpoints.iter().map(|stored| stored.position).collect(),
            end: row.position,
        }
    }

    async fn advance(mut self, journals: &Journals, position: u64) -> Result<Self> {
        while self.position() < position {
            let entries = journals.read(&self.session, self.position()).await?;
            if entries.is_empty() {
                break;
            }
            for entry in entries.iter().take_while(|entry| entry.seq <= position) {
                self.projector.apply(entry);
                if let Some(save) = self.save_if_due() {
                    save.await;
                }
            }
        }
        Ok(self)
    }

    /// A checkpoint replaces those within the largest power of two that divides its position. So a journal keeps a
    /// few, close together near its end, where most readers start.
    fn save_if_due(&self) -> Option<impl Future<Output = ()> + use<>> {
        let position = self.position();
        let span = 1 << position.trailing_zeros();
        let is_superseded = position + span <= self.end;
        if span < INTERVAL || is_superseded || self.stored.contains(&position) {
            return None;
        }
        let body = serde_json::to_string(&self.projector.checkpoint());
        let checkpoint = Checkpoint {
            position,
            body: body.expect("a view is plain data"),
        };
        let store = self.store.clone();
        let session = self.session.clone();
        Some(async move {
            let put =
                store.put_checkpoint(&session, KIND, SOURCE_HASH, checkpoint, position - span);
            if let Err(error) = put.await {
                tracing::warn!(session, %error, "the view's checkpoint could not be stored");
            }
        })
    }
}

async fn checkpoints(journals: &Journals, row: &SessionRow) -> Result<Vec<Checkpoint>> {
    if row.position < INTERVAL {
        return Ok(Vec::new());
    }
    let store = &journals.store;
    Ok(store.checkpoints(&row.id, KIND, SOURCE_HASH).await?)
}
