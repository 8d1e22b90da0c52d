//! A model provider on loopback, driven by scenarios.
//!
//! | Request | Effect |
//! |---|---|
//! | `POST …/chat/completions`, `POST …/messages` | a model request, on the OpenAI or the Anthropic wire |
//! | `PUT /scenario/{model}` | from now on this model plays the scenario in the JSON body |
//! | `GET /requests/{count}` | the log of model requests, as soon as it holds at least `count` |
//!
//! Each model has a state of its own, so one provider can play many scenarios at once.

mod conversation;
mod limits;
mod model;
mod reply;
mod scenario;
#[cfg(test)]
mod tests;
mod wire;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use axum::extract::{DefaultBodyLimit, Path, State};
use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post, put};
use axum::{Json, Router};
use rideout::time::Time;
use serde::Serialize;
use serde_json::Value;
use tokio::sync::watch;

use conversation::Conversation;
pub(crate) use limits::openai_allowance_headers;
use model::Model;
pub use scenario::Scenario;
use wire::Wire;

/// Above the longest conversation that a load test sends.
const MAX_REQUEST_BYTES: usize = 64 << 20;

/// One line of the request log.
#[derive(Clone, Serialize)]
struct Logged {
    at: Time,
    status: u16,
    #[serde(flatten)]
    conversation: Conversation,
}

struct Provider {
    default_scenario: Scenario,
    models: Mutex<BTreeMap<String, Model>>,
    log: watch::Sender<Vec<Logged>>,
}

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The provider's routes. A model plays `default_scenario` until it is given its own.
pub fn router(default_scenario: Scenario) -> Router {
    let provider = Provider { default_scenario, models: Mutex::default(), log: watch::Sender::default() };
    Router::new()
        .route("/scenario/{model}", put(load_scenario))
        .route("/requests/{count}", get(read_log))
        .fallback(post(complete))
        .layer(DefaultBodyLimit::max(MAX_REQUEST_BYTES))
        .with_state(Arc::new(provider))
}

async fn load_scenario(
    State(provider): State<Arc<Provider>>,
    Path(model): Path<String>,
    Json(scenario): Json<Scenario>,
) {
    lock(&provider.models).insert(model, Model::new(scenario));
}

async fn read_log(State(provider): State<Arc<Provider>>, Path(count): Path<usize>) -> Json<Vec<Logged>> {
    let mut log = provider.log.subscribe();
    Json(log.wait_for(|log| log.len() >= count).await.map(|log| log.clone()).unwrap_or_default())
}

async fn complete(State(provider): State<Arc<Provider>>, uri: Uri, Json(body): Json<Value>) -> Response {
    let Some(wire) = Wire::of_path(uri.path()) else { return StatusCode::NOT_FOUND.into_response() };
    let at = Time(jiff::Timestamp::now().as_millisecond());
    let conversation = Conversation::read(wire, &body);
    let serial = provider.log.borrow().len();

    let mut models = lock(&provider.models);
    let model =
        models.entry(conversation.model.clone()).or_insert_with(|| Model::new(provider.default_scenario.clone()));
    let response = model.reply(&conversation, serial).into_response(wire);
    provider.log.send_modify(|log| log.push(Logged { at, status: response.status().as_u16(), conversation }));
    response
}
