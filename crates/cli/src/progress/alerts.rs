//! What a person must hear of at once.

use depute::{
    Text,
    view::{ItemKind, View, ViewUpdate},
};

/// Picks out notices, and trouble that is not the same as last time.
#[derive(Default)]
pub struct Alerts {
    last_trouble: Option<Text>,
}

impl Alerts {
    /// The alerts of an update that `view` already reflects.
    pub fn of(&mut self, view: &View, update: &ViewUpdate) -> Vec<Text> {
        let mut alerts: Vec<_> = update
            .said()
            .filter_map(|item| match item {
                ItemKind::Notice { notice } => Some(notice.text()),
                _ => None,
            })
            .collect();
        if let Some(trouble) = &view.status.trouble
            && self.last_trouble.replace(trouble.clone()).as_ref() != Some(trouble)
        {
            alerts.push(trouble.clone());
        }
        alerts
    }
}
