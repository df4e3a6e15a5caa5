//! The runner's requests, each held until the simulation lets it reach the server.

use futures::channel::{mpsc, oneshot};
use serde_json::{Value, json, value::RawValue};

use crate::{
    cluster::{Client, Error},
    object::{Key, Meta, Resource, Stored},
};

pub enum Verb {
    Get,
    Create(Value),
    Apply(Value),
    Patch { resource_version: String, patch: Value },
    Delete { uid: String },
}

pub struct Request {
    pub resource: &'static Resource,
    pub name: String,
    pub verb: Verb,
    pub reply: oneshot::Sender<Result<Option<Stored>, Error>>,
}

pub struct Remote(pub mpsc::UnboundedSender<Request>);

impl Remote {
    async fn call(
        &self,
        resource: &'static Resource,
        name: &str,
        verb: Verb,
    ) -> Result<Option<Stored>, Error> {
        let (reply, response) = oneshot::channel();
        self.0.unbounded_send(Request { resource, name: name.to_owned(), verb, reply }).unwrap();
        response.await.unwrap()
    }

    async fn write(&self, resource: &'static Resource, name: &str, verb: Verb) -> Result<Stored, Error> {
        self.call(resource, name, verb).await?.ok_or_else(|| Error::new(404, "not found"))
    }
}

impl Client for Remote {
    async fn get(&self, resource: &'static Resource, key: &Key) -> Result<Option<Stored>, Error> {
        self.call(resource, &key.name, Verb::Get).await
    }

    async fn create(&self, resource: &'static Resource, _: &str, body: &RawValue) -> Result<Stored, Error> {
        let body = json!(body);
        let name = body["metadata"]["name"].as_str().unwrap().to_owned();
        self.write(resource, &name, Verb::Create(body)).await
    }

    async fn apply(&self, resource: &'static Resource, key: &Key, body: &RawValue) -> Result<Stored, Error> {
        self.write(resource, &key.name, Verb::Apply(json!(body))).await
    }

    async fn patch(&self, resource: &'static Resource, seen: &Meta, patch: Value) -> Result<Stored, Error> {
        self.write(
            resource,
            &seen.name,
            Verb::Patch { resource_version: seen.resource_version.clone(), patch },
        )
        .await
    }

    async fn delete(&self, resource: &'static Resource, seen: &Meta) -> Result<(), Error> {
        self.call(resource, &seen.name, Verb::Delete { uid: seen.uid.clone() }).await.map(drop)
    }
}
