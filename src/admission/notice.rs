//! Events about denied deletions, for the clients that hide the denial, as `helm uninstall` does.

use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;

use crate::{
    cluster::{Api, Event},
    object::{Meta, Resource},
};

/// Whoever reaches the port can have a deletion denied, so the Events are bounded.
const MOST_PER_MINUTE: u32 = 30;

/// When the current minute began, and how many were sent in it.
#[derive(Default)]
pub struct Notices(Mutex<Option<(Instant, u32)>>);

impl Notices {
    /// Does not wait for the Event to be stored.
    pub fn send(&self, api: &Api, resource: &'static Resource, object: &Meta, note: String) {
        let mut window = self.0.lock();
        window.take_if(|(began, _)| began.elapsed() > Duration::from_secs(60));
        let (_, sent) = window.get_or_insert((Instant::now(), 0));
        if *sent == MOST_PER_MINUTE {
            return;
        }
        *sent += 1;
        let (api, object) = (api.clone(), object.clone());
        tokio::spawn(async move {
            let event = Event {
                reporter: "webhook",
                action: "Delete",
                is_warning: true,
                reason: "DeletionDenied",
                note: &note,
            };
            event.record(&api, resource, &object).await;
        });
    }
}
