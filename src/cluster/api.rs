//! Single requests to the API server, each with a deadline.

use std::{sync::Arc, time::Duration};

use futures::{StreamExt, TryStreamExt, stream::BoxStream};
use kube::{
    api::{DeleteParams, Patch, PatchParams, PostParams, Preconditions},
    runtime::watcher,
};
use serde_json::{Value, json};

use super::wire::Wire;
use crate::{
    kinds::Settings,
    object::{Keep, Key, Meta, Objects, Resource, Stored, WatchSpec},
    text,
};

pub const FIELD_MANAGER: &str = "stowgate";
const DEADLINE: Duration = Duration::from_secs(30);
/// Small, because a page of large objects is held whole before it is trimmed.
const PAGE_SIZE: u32 = 100;

/// A failed request. The message is safe to show: the API server may quote what we sent.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    code: u16,
    message: String,
}

impl Error {
    /// Someone else wrote first.
    pub fn is_conflict(&self) -> bool {
        self.code == 409
    }

    pub fn is_not_found(&self) -> bool {
        self.code == 404
    }

    pub fn is_invalid(&self) -> bool {
        self.code == 422
    }

    /// A watch fell too far behind, which is routine.
    pub fn is_expired(&self) -> bool {
        self.code == 410
    }

    pub(super) fn new(code: u16, message: &str) -> Self {
        Self { code, message: text::one_line(text::shorten(&text::mask(message), 600).into_owned()) }
    }
}

impl From<kube::Error> for Error {
    fn from(error: kube::Error) -> Self {
        match error {
            kube::Error::Api(status) => Self::new(status.code, &status.message),
            other => {
                let cause = anyhow::Error::from(other);
                Self::new(0, &format!("no usable answer from the API server: {}", cause.root_cause()))
            }
        }
    }
}

impl From<watcher::Error> for Error {
    fn from(error: watcher::Error) -> Self {
        use watcher::Error::*;
        match error {
            InitialListFailed(error) | WatchStartFailed(error) | WatchFailed(error) => error.into(),
            WatchError(status) => kube::Error::Api(status).into(),
            NoResourceVersion => Self::new(0, &error.to_string()),
        }
    }
}

#[derive(Clone)]
pub struct Api(kube::Client);

impl Api {
    pub fn new(mut config: kube::Config) -> Result<Self, kube::Error> {
        // The client's own retries can hold one call for minutes. Callers have their own backoff.
        config.default_retry = false;
        config.try_into().map(Self)
    }

    pub async fn get(&self, resource: &'static Resource, key: &Key) -> Result<Option<Stored>, Error> {
        match in_time(self.of::<false>(resource, &key.namespace).get(&key.name)).await {
            Ok(wire) => Ok(Some(wire.object)),
            Err(error) if error.is_not_found() => Ok(None),
            Err(error) => Err(error),
        }
    }

    pub async fn create(
        &self,
        resource: &'static Resource,
        namespace: &str,
        body: &Value,
    ) -> Result<Stored, Error> {
        let params = PostParams { field_manager: Some(FIELD_MANAGER.into()), ..PostParams::default() };
        let collection = kube::core::Request::new(self.of::<false>(resource, namespace).resource_url());
        let request =
            collection.create(&params, body.to_string().into()).map_err(kube::Error::BuildRequest)?;
        in_time(self.0.request(request)).await
    }

    /// Server-side apply. A `uid` or `resourceVersion` in `body` acts as a precondition.
    pub async fn apply(&self, resource: &'static Resource, key: &Key, body: &Value) -> Result<Stored, Error> {
        let params = PatchParams::apply(FIELD_MANAGER).force();
        let api = self.of::<false>(resource, &key.namespace);
        Ok(in_time(api.patch(&key.name, &params, &Patch::Apply(body))).await?.object)
    }

    /// A merge patch that conflicts if the object has changed since it was `seen`.
    pub async fn patch(
        &self,
        resource: &'static Resource,
        seen: &Meta,
        mut patch: Value,
    ) -> Result<Stored, Error> {
        json_patch::merge(&mut patch, &json!({"metadata": {"resourceVersion": seen.resource_version}}));
        let api = self.of::<false>(resource, &seen.namespace);
        Ok(in_time(api.patch(&seen.name, &as_us(), &Patch::Merge(&patch))).await?.object)
    }

    /// Replaces the status, and conflicts if the object has changed since it was `seen`.
    pub async fn set_status(
        &self,
        resource: &'static Resource,
        seen: &Meta,
        status: Value,
    ) -> Result<Stored, Error> {
        let operations = json!([
            {"op": "replace", "path": "/metadata/resourceVersion", "value": seen.resource_version},
            {"op": "add", "path": "/status", "value": status},
        ]);
        let patch = Patch::<()>::Json(serde_json::from_value(operations).map_err(kube::Error::SerdeError)?);
        let api = self.of::<false>(resource, &seen.namespace);
        Ok(in_time(api.patch_status(&seen.name, &as_us(), &patch)).await?.object)
    }

    /// Deletes the very object that was `seen`, and not a later one of the same name.
    pub async fn delete(&self, resource: &'static Resource, seen: &Meta) -> Result<(), Error> {
        let preconditions = Preconditions { uid: Some(seen.uid.clone()), resource_version: None };
        let params = DeleteParams::background().preconditions(preconditions);
        match in_time(self.of::<false>(resource, &seen.namespace).delete(&seen.name, &params)).await {
            Err(error) if !error.is_not_found() => Err(error),
            _ => Ok(()),
        }
    }

    /// Reads `source` as it is now, page by page.
    pub async fn list(&self, source: &WatchSpec, settings: &Settings) -> Result<Objects, Error> {
        let mut objects = Objects::default();
        let mut events = self.watch(source, settings);
        loop {
            match in_time(events.try_next()).await? {
                Some(watcher::Event::InitApply(object)) => drop(objects.insert(object)),
                Some(watcher::Event::Init) => {}
                _ => return Ok(objects),
            }
        }
    }

    /// Lists `source`, then follows it.
    pub(super) fn watch(&self, source: &WatchSpec, settings: &Settings) -> Events {
        match source.keep {
            Keep::Metadata => self.watch_as::<true>(source, settings),
            _ => self.watch_as::<false>(source, settings),
        }
    }

    fn watch_as<const METADATA: bool>(&self, source: &WatchSpec, settings: &Settings) -> Events {
        use watcher::Event::*;
        let config = watcher::Config {
            label_selector: source.labels.map(Into::into),
            field_selector: source.fields.map(Into::into),
            ..watcher::Config::default().page_size(PAGE_SIZE)
        };
        let namespace = source.namespace.map_or("", |namespace| namespace(settings));
        let keep = source.keep;
        let trim = move |wire: Wire<METADATA>| Arc::new(wire.object.trimmed(keep));
        let events = watcher(self.of(source.resource, namespace), config).map_ok(move |event| match event {
            Init => Init,
            InitApply(wire) => InitApply(trim(wire)),
            InitDone => InitDone,
            Apply(wire) => Apply(trim(wire)),
            Delete(wire) => Delete(trim(wire)),
        });
        events.err_into().boxed()
    }

    fn of<const METADATA: bool>(
        &self,
        resource: &'static Resource,
        namespace: &str,
    ) -> kube::Api<Wire<METADATA>> {
        match namespace {
            "" => kube::Api::all_with(self.0.clone(), &resource),
            _ => kube::Api::namespaced_with(self.0.clone(), namespace, &resource),
        }
    }
}

type Events = BoxStream<'static, Result<watcher::Event<Arc<Stored>>, Error>>;

fn as_us() -> PatchParams {
    PatchParams { field_manager: Some(FIELD_MANAGER.into()), ..PatchParams::default() }
}

async fn in_time<T>(request: impl Future<Output = Result<T, impl Into<Error>>>) -> Result<T, Error> {
    let answer = tokio::time::timeout(DEADLINE, request).await;
    answer.map_err(|_| Error::new(0, "the API server did not answer in time"))?.map_err(Into::into)
}
