//! Everything that a rule, a default or a plan may know besides its own object.

use k8s_openapi::jiff::{SignedDuration, Timestamp};

use crate::{
    object::{Meta, Snapshot},
    settings::Settings,
    text::{self, quote},
};

/// What has been there for longer is taken to be in service, and not a trial.
const TRIAL: SignedDuration = SignedDuration::from_hours(24);
/// Velero labels what it restores.
const RESTORED: &str = "velero.io/restore-name";

#[derive(Clone)]
pub struct Facts<'a> {
    pub now: Timestamp,
    pub settings: &'a Settings,
    pub objects: Snapshot,
    /// False where there is no cluster to ask.
    pub connected: bool,
    /// `None` outside the webhook.
    pub request: Option<Request>,
}

/// How the API server was asked.
#[derive(Clone, Copy, Default)]
pub struct Request {
    pub is_dry_run: bool,
    /// A deletion that takes what the object owns first.
    pub is_foreground: bool,
}

impl<'a> Facts<'a> {
    pub fn offline(settings: &'a Settings) -> Self {
        Self {
            now: Timestamp::now(),
            settings,
            objects: Snapshot::default(),
            connected: false,
            request: None,
        }
    }

    pub fn in_cluster(settings: &'a Settings, objects: Snapshot) -> Self {
        Self { objects, connected: true, ..Self::offline(settings) }
    }

    pub fn is_restored(object: &Meta) -> bool {
        object.label(RESTORED).is_some()
    }

    /// Whether what `object` stands for may be over a day old.
    pub fn is_established(&self, object: &Meta) -> bool {
        Self::is_restored(object) || object.created().is_some_and(|it| self.now.duration_since(it) > TRIAL)
    }

    /// Whether a message may name an object that the judged one does not. Whoever reaches the webhook's
    /// port gets its answers, with or without a right to read anything.
    pub fn may_name(&self) -> bool {
        self.request.is_none()
    }

    /// How a message refers to another object of the same namespace.
    pub fn name(&self, noun: &str, other: &Meta) -> String {
        if self.may_name() { format!("{noun} {}", quote(&other.name)) } else { format!("another {noun}") }
    }

    /// The same for several, which the webhook only counts.
    pub fn names<'m>(&self, noun: &str, others: impl IntoIterator<Item = &'m Meta>) -> String {
        let others = others.into_iter();
        if self.may_name() {
            format!("{noun} {}", text::list(others.map(|other| quote(&other.name))))
        } else {
            text::count(others.count() as u64, noun)
        }
    }

    /// How a message about an object in `namespace` refers to `other`. Its reader may have no right
    /// to know what another namespace holds.
    pub fn mention(&self, noun: &str, other: &Meta, namespace: &str) -> String {
        if self.connected && other.namespace != namespace {
            format!("one {noun} in another namespace")
        } else if self.may_name() {
            format!("the {noun} {}", other.key())
        } else {
            format!("another {noun}")
        }
    }

    /// What to write in place of `name`, which is none of `known`.
    pub fn advice(&self, name: &str, known: &[&str], otherwise: &str) -> String {
        match (text::closest(name, known.iter().copied()), known.len()) {
            (_, 0) => otherwise.to_owned(),
            (Some(meant), _) if self.may_name() => format!("did you mean {}?", quote(meant)),
            (None, _) if self.may_name() => {
                format!("use {}, or {otherwise}", text::list(known.iter().map(|name| quote(name))))
            }
            (Some(_), _) => format!("one with a similar name exists, so check the spelling, or {otherwise}"),
            (None, 1) => format!("use the one that exists, or {otherwise}"),
            (None, number) => format!("use one of the {number} that exist, or {otherwise}"),
        }
    }
}
