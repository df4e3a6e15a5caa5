//! `/mutate` and `/validate`: whatever happens, a review gets an answer with its uid.

use std::{
    panic::AssertUnwindSafe,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use axum::{
    Router,
    extract::{Request, State},
    http::{
        HeaderMap, HeaderValue, StatusCode,
        header::{CONNECTION, CONTENT_TYPE},
    },
    response::{IntoResponse, Response as HttpResponse},
    routing::post,
};
use futures::FutureExt;
use tokio::{sync::Mutex, time::Instant};

use super::body::{Budget, DEADLINE, Received};
use crate::{
    admission::{Response, ReviewError, Reviewer, Webhook, salvage},
    metrics::Raised,
};

struct Handler {
    reviewer: Reviewer,
    budget: Budget,
    /// False while the server drains.
    ready: Arc<AtomicBool>,
    /// Large reviews are judged one at a time, since their typed form is larger still.
    large_turn: Mutex<()>,
}

pub fn routes(reviewer: Reviewer, ready: Arc<AtomicBool>) -> Router {
    let route = |webhook| {
        post(async move |State(handler): State<Arc<Handler>>, request| handler.answer(webhook, request).await)
    };
    Router::new()
        .route("/mutate", route(Webhook::Mutate))
        .route("/validate", route(Webhook::Validate))
        .route("/authorise", route(Webhook::Authorise))
        .with_state(Arc::new(Handler {
            reviewer,
            ready,
            budget: Budget::default(),
            large_turn: Mutex::default(),
        }))
}

impl Handler {
    async fn answer(&self, webhook: Webhook, request: Request) -> HttpResponse {
        let started = Instant::now();
        let metrics = &self.reviewer.metrics;
        let _in_flight = Raised::by_one(&metrics.reviews_in_flight);

        let mut body = Received::default();
        let judging = AssertUnwindSafe(self.judge(webhook, request, &mut body)).catch_unwind();
        let judged = match tokio::time::timeout_at(started + DEADLINE, judging).await {
            Ok(Ok(judged)) => judged,
            Ok(Err(_panic)) => {
                metrics.panics.inc();
                Err(ReviewError::new(
                    500,
                    "InternalError",
                    "a bug in Stowgate stopped it; its log has the place",
                ))
            }
            Err(_) => Err(ReviewError::new(408, "Timeout", "it was not received and judged within 4 s")),
        };
        let answer =
            judged.unwrap_or_else(|refusal| Response::admit(&salvage(body.bytes()).uid).refused(refusal));

        let kind = answer.kind.map_or("other", |resource| resource.kind);
        metrics.reviewed(webhook.as_str(), kind, answer.result(), started.elapsed());
        match (StatusCode::from_u16(answer.http_status()), answer.to_json()) {
            (Ok(status), Ok(json)) => {
                // A connection that is still in the API server's pool at the exit can lose a request.
                let close = (!self.ready.load(Ordering::Relaxed))
                    .then_some([(CONNECTION, HeaderValue::from_static("close"))]);
                (status, [(CONTENT_TYPE, HeaderValue::from_static("application/json"))], close, json)
                    .into_response()
            }
            _ => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
        }
    }

    async fn judge<'a>(
        &'a self,
        webhook: Webhook,
        request: Request,
        body: &mut Received<'a>,
    ) -> Result<Response, ReviewError> {
        let is_json = is_json(request.headers());
        body.read(request.into_body(), &self.budget).await?;
        if !is_json {
            return Err(ReviewError::new(
                415,
                "UnsupportedMediaType",
                "its Content-Type is not application/json",
            ));
        }
        let _turn = if body.is_large() { Some(self.large_turn.lock().await) } else { None };
        Ok(self.reviewer.review(webhook, body.bytes()).await)
    }
}

fn is_json(headers: &HeaderMap) -> bool {
    let media_type = headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok()?.split(';').next());
    media_type.is_some_and(|media_type| media_type.trim().eq_ignore_ascii_case("application/json"))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::{
        metrics::Metrics,
        object::Resource,
        policy::{Policy, RuleContext},
    };

    static FRAGILE: Policy<bool> = Policy {
        checks: &[|cx: &RuleContext<'_, bool>, _| assert!(!cx.spec)],
        ..Policy::of(&Resource::custom("example.com", "v1", "Fragile", "fragiles"))
    };

    #[tokio::test]
    async fn a_panic_fails_its_own_review_alone() {
        let metrics = Arc::new(Metrics::new());
        let reviewer = Reviewer::new(&[&FRAGILE], Arc::default(), Arc::default(), Arc::clone(&metrics), None);
        let handler = Handler {
            reviewer,
            ready: Arc::default(),
            budget: Budget::default(),
            large_turn: Mutex::default(),
        };
        let review = async |panics: bool| {
            let kind = json!({"group": "example.com", "version": "v1", "kind": "Fragile"});
            let request =
                json!({"uid": "u1", "kind": kind, "operation": "CREATE", "object": {"spec": panics}});
            let review =
                json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request});
            let request = Request::builder().header(CONTENT_TYPE, "application/json");
            let response =
                handler.answer(Webhook::Validate, request.body(review.to_string().into()).unwrap()).await;
            let body = axum::body::to_bytes(response.into_body(), usize::MAX).await.unwrap();
            serde_json::from_slice::<Value>(&body).unwrap()["response"].take()
        };

        let failed = review(true).await;
        assert_eq!((&failed["uid"], &failed["allowed"]), (&json!("u1"), &json!(false)));
        assert_eq!(failed["status"]["code"], 500);
        assert_eq!(review(false).await, json!({"uid": "u1", "allowed": true}));
        assert_eq!((metrics.panics.get(), metrics.reviews_in_flight.get()), (1, 0));
    }
}
