//! Single requests to the API server, each with a deadline.

use std::{sync::Arc, time::Duration};

use futures::{
    FutureExt, StreamExt,
    stream::{self, BoxStream},
};
use kube::api::{
    DeleteParams, ListParams, Patch, PatchParams, PostParams, Preconditions, WatchEvent, WatchParams,
};
use serde_json::{Value, json, value::RawValue};

use super::wire::Wire;
use crate::{
    object::{Keep, Key, Meta, Objects, Resource, Stored, WatchSpec},
    syntax::version::Version,
    text,
};

pub const FIELD_MANAGER: &str = "stowgate";
const DEADLINE: Duration = Duration::from_secs(30);
const PAGE_SIZE: u32 = 100;
/// A page is held whole before it is trimmed, and tenants decide how large their objects are.
const TENANT_PAGE_SIZE: u32 = 20;
/// The fewer the pages of tens of thousands of objects, the sooner they are read.
const LARGE_PAGE_SIZE: u32 = 2000;
/// What kubectl asks for.
const HURRIED_PAGE_SIZE: u32 = 500;
/// The API server ends a watch after this, and it is resumed. So a live connection is never silent for long.
pub(super) const WATCH_SECONDS: u32 = 15;
/// A connection that is silent for longer is dead, even if it lies idle in the pool.
const SILENCE: Duration = Duration::from_secs(20);

/// What becomes of each object as it arrives.
pub type Trim = fn(&WatchSpec, Stored) -> Stored;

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

    pub fn is_forbidden(&self) -> bool {
        self.code == 403
    }

    pub fn is_invalid(&self) -> bool {
        self.code == 422
    }

    /// A watch fell too far behind, which is routine.
    pub fn is_expired(&self) -> bool {
        self.code == 410
    }

    pub fn new(code: u16, message: &str) -> Self {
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

/// The requests that carry out a plan. A simulation answers them too.
pub trait Client: Sync {
    fn get(
        &self,
        resource: &'static Resource,
        key: &Key,
    ) -> impl Future<Output = Result<Option<Stored>, Error>> + Send;
    fn create(
        &self,
        resource: &'static Resource,
        namespace: &str,
        body: &RawValue,
    ) -> impl Future<Output = Result<Stored, Error>> + Send;
    /// Server-side apply. A `uid` or `resourceVersion` in `body` acts as a precondition.
    fn apply(
        &self,
        resource: &'static Resource,
        key: &Key,
        body: &RawValue,
    ) -> impl Future<Output = Result<Stored, Error>> + Send;
    /// A merge patch that conflicts if the object has changed since it was `seen`.
    fn patch(
        &self,
        resource: &'static Resource,
        seen: &Meta,
        patch: Value,
    ) -> impl Future<Output = Result<Stored, Error>> + Send;
    /// Deletes the very object that was `seen`, and not a later one of the same name.
    fn delete(
        &self,
        resource: &'static Resource,
        seen: &Meta,
    ) -> impl Future<Output = Result<(), Error>> + Send;
}

#[derive(Clone)]
pub struct Api {
    client: kube::Client,
    is_in_a_hurry: bool,
}

impl Api {
    pub fn new(mut config: kube::Config) -> Result<Self, kube::Error> {
        // The client's own retries can hold one call for minutes. Callers have their own backoff.
        config.default_retry = false;
        (config.read_timeout, config.reset_reader_on_write) = (Some(SILENCE), true);
        Ok(Self { client: config.try_into()?, is_in_a_hurry: false })
    }

    /// For a command whose user waits, and which has no memory limit to stay under.
    pub fn for_one_reading(self) -> Self {
        Self { is_in_a_hurry: true, ..self }
    }

    /// The minor version of Kubernetes 1.
    pub async fn minor_version(&self) -> Result<Option<u32>, Error> {
        let info = in_time(self.client.apiserver_version()).await?;
        Ok(Version::parse(&info.git_version).and_then(|version| version.minor))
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

    /// Like `get`, but with the right to list, which we have for every kind that we watch.
    pub async fn find(&self, resource: &'static Resource, key: &Key) -> Result<Option<Stored>, Error> {
        Ok(self.named(resource, key).await?.pop())
    }

    /// The empty namespace stands for all.
    pub async fn named(&self, resource: &'static Resource, key: &Key) -> Result<Vec<Stored>, Error> {
        let named = ListParams::default().fields(&format!("metadata.name={}", key.name));
        let list = in_time(self.of::<false>(resource, &key.namespace).list(&named)).await?;
        Ok(list.items.into_iter().map(|wire| wire.object).collect())
    }

    /// Reads `source` as it is now. The empty namespace stands for all.
    pub async fn list(&self, source: &WatchSpec, namespace: &str, trim: Trim) -> Result<Objects, Error> {
        let mut objects = Objects::default();
        let keep = |object| Ok(_ = objects.insert(Arc::new(trim(source, object))));
        self.pages(source, namespace, keep).await.map(|_| objects)
    }

    /// Hands each whole object to `take`, and holds only a page of them at a time.
    pub async fn for_each(
        &self,
        source: &WatchSpec,
        namespace: &str,
        mut take: impl FnMut(Stored),
    ) -> Result<(), Error> {
        let take = |object| {
            take(object);
            Ok(())
        };
        self.pages(source, namespace, take).await.map(drop)
    }

    /// Hands each object of `source` to `take`, and returns the resource version of the list.
    pub(super) async fn pages(
        &self,
        source: &WatchSpec,
        namespace: &str,
        take: impl FnMut(Stored) -> Result<(), Error>,
    ) -> Result<String, Error> {
        match source.keep {
            Keep::Nothing => Ok(String::new()),
            Keep::Metadata => self.pages_as::<true>(source, namespace, take).await,
            _ => self.pages_as::<false>(source, namespace, take).await,
        }
    }

    async fn pages_as<const METADATA: bool>(
        &self,
        source: &WatchSpec,
        namespace: &str,
        mut take: impl FnMut(Stored) -> Result<(), Error>,
    ) -> Result<String, Error> {
        let api = self.of::<METADATA>(source.resource, namespace);
        let mut params = ListParams {
            label_selector: source.labels.map(Into::into),
            field_selector: source.fields.map(Into::into),
            limit: Some(match source.keep {
                _ if self.is_in_a_hurry && source.is_numerous => LARGE_PAGE_SIZE,
                Keep::Bare(_) if self.is_in_a_hurry => HURRIED_PAGE_SIZE,
                _ if self.is_in_a_hurry && !source.resource.namespaced => HURRIED_PAGE_SIZE,
                _ if source.resource.namespaced => TENANT_PAGE_SIZE,
                _ => PAGE_SIZE,
            }),
            ..ListParams::default()
        };
        let fetch = |params: &ListParams| {
            let (api, params) = (api.clone(), params.clone());
            let page = async move { in_time(api.list(&params)).await };
            // The API server then makes the next page while this one is worked through.
            match self.is_in_a_hurry {
                true => tokio::spawn(page)
                    .map(|page| page.unwrap_or_else(|it| Err(Error::new(0, &it.to_string()))))
                    .left_future(),
                false => page.right_future(),
            }
        };
        let mut next = fetch(&params);
        loop {
            let page = next.await?;
            params.continue_token = page.metadata.continue_.filter(|token| !token.is_empty());
            let following = params.continue_token.is_some().then(|| fetch(&params));
            page.items.into_iter().try_for_each(|wire| take(wire.object))?;
            match following {
                Some(following) => next = following,
                None => return Ok(page.metadata.resource_version.unwrap_or_default()),
            }
        }
    }

    /// What has happened to `source` since `version`, and what happens within `seconds` from now.
    pub(super) async fn watch(
        &self,
        source: &WatchSpec,
        namespace: &str,
        version: &str,
        seconds: u32,
    ) -> Result<Updates, Error> {
        let params = WatchParams {
            label_selector: source.labels.map(Into::into),
            field_selector: source.fields.map(Into::into),
            ..WatchParams::default().timeout(seconds)
        };
        match source.keep {
            Keep::Nothing => Ok(stream::pending().boxed()),
            Keep::Metadata => updates(self.of::<true>(source.resource, namespace), &params, version).await,
            _ => updates(self.of::<false>(source.resource, namespace), &params, version).await,
        }
    }

    fn of<const METADATA: bool>(
        &self,
        resource: &'static Resource,
        namespace: &str,
    ) -> kube::Api<Wire<METADATA>> {
        match namespace {
            "" => kube::Api::all_with(self.client.clone(), &resource),
            _ => kube::Api::namespaced_with(self.client.clone(), namespace, &resource),
        }
    }
}

impl Client for Api {
    async fn get(&self, resource: &'static Resource, key: &Key) -> Result<Option<Stored>, Error> {
        match in_time(self.of::<false>(resource, &key.namespace).get(&key.name)).await {
            Ok(wire) => Ok(Some(wire.object)),
            Err(error) if error.is_not_found() => Ok(None),
            Err(error) => Err(error),
        }
    }

    async fn create(
        &self,
        resource: &'static Resource,
        namespace: &str,
        body: &RawValue,
    ) -> Result<Stored, Error> {
        let params = PostParams { field_manager: Some(FIELD_MANAGER.into()), ..PostParams::default() };
        let collection = kube::core::Request::new(self.of::<false>(resource, namespace).resource_url());
        let request = collection.create(&params, body.get().into()).map_err(kube::Error::BuildRequest)?;
        in_time(self.client.request(request)).await
    }

    async fn apply(&self, resource: &'static Resource, key: &Key, body: &RawValue) -> Result<Stored, Error> {
        let params = PatchParams::apply(FIELD_MANAGER).force();
        let api = self.of::<false>(resource, &key.namespace);
        Ok(in_time(api.patch(&key.name, &params, &Patch::Apply(body))).await?.object)
    }

    async fn patch(
        &self,
        resource: &'static Resource,
        seen: &Meta,
        mut patch: Value,
    ) -> Result<Stored, Error> {
        json_patch::merge(&mut patch, &json!({"metadata": {"resourceVersion": seen.resource_version}}));
        let (api, params) = (self.of::<false>(resource, &seen.namespace), as_us());
        let patched = match patch.get("status") {
            Some(_) => in_time(api.patch_status(&seen.name, &params, &Patch::Merge(&patch))).await,
            None => in_time(api.patch(&seen.name, &params, &Patch::Merge(&patch))).await,
        };
        Ok(patched?.object)
    }

    async fn delete(&self, resource: &'static Resource, seen: &Meta) -> Result<(), Error> {
        let preconditions = Preconditions { uid: Some(seen.uid.clone()), resource_version: None };
        let params = DeleteParams::background().preconditions(preconditions);
        match in_time(self.of::<false>(resource, &seen.namespace).delete(&seen.name, &params)).await {
            Err(error) if !error.is_not_found() => Err(error),
            _ => Ok(()),
        }
    }
}

/// One event of a watch.
pub(super) enum Update {
    Applied(Stored),
    Deleted(Stored),
    /// Nothing has happened up to this resource version.
    Bookmark(String),
}

impl Update {
    pub(super) fn version(&self) -> &str {
        match self {
            Self::Applied(object) | Self::Deleted(object) => &object.meta.resource_version,
            Self::Bookmark(version) => version,
        }
    }
}

type Updates = BoxStream<'static, Result<Update, Error>>;

async fn updates<const METADATA: bool>(
    api: kube::Api<Wire<METADATA>>,
    params: &WatchParams,
    version: &str,
) -> Result<Updates, Error> {
    let update = |event: kube::Result<WatchEvent<Wire<METADATA>>>| match event? {
        WatchEvent::Added(wire) | WatchEvent::Modified(wire) => Ok(Update::Applied(wire.object)),
        WatchEvent::Deleted(wire) => Ok(Update::Deleted(wire.object)),
        WatchEvent::Bookmark(bookmark) => Ok(Update::Bookmark(bookmark.metadata.resource_version)),
        WatchEvent::Error(status) => Err(kube::Error::Api(status).into()),
    };
    Ok(in_time(api.watch(params, version)).await?.map(update).boxed())
}

fn as_us() -> PatchParams {
    PatchParams { field_manager: Some(FIELD_MANAGER.into()), ..PatchParams::default() }
}

async fn in_time<T>(request: impl Future<Output = Result<T, impl Into<Error>>>) -> Result<T, Error> {
    let answer = tokio::time::timeout(DEADLINE, request).await;
    answer.map_err(|_| Error::new(0, "the API server did not answer in time"))?.map_err(Into::into)
}
