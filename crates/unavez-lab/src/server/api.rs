//! The page's questions over HTTP, and the two things that only a server can do: stop and save.

use std::sync::Arc;

use axum::Json;
use axum::extract::{Path, State};
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use serde_json::Value;
use unavez_engine::Limits;

use super::{Served, job};
use crate::library::Origin;
use crate::{Question, Refusal};

type Lab = State<Arc<Served>>;

#[derive(Deserialize)]
pub struct Edit {
    origin: Origin,
    /// The version that the page read.
    version: String,
    text: String,
}

pub async fn ask(
    State(lab): Lab,
    Path(name): Path<String>,
    Json(body): Json<Value>,
) -> Result<Response, Refusal> {
    let question = Question::new(&name, body)?;
    if question.timeout().is_none() {
        return Ok(job::stream(lab.ceiling.for_check(), move |limits| {
            let checked = lab.library.answer(question, limits);
            unavez_engine::release_freed_memory();
            checked
        }));
    }
    let answer = job::run(lab.ceiling.for_step(), move |limits| lab.library.answer(question, limits)).await?;
    Ok(Json(answer).into_response())
}

pub async fn stop(Json(job): Json<u64>) -> Json<()> {
    job::stop(job);
    Json(())
}

pub async fn save(State(lab): Lab, Json(edit): Json<Edit>) -> Result<Json<String>, Refusal> {
    let save = move |_| super::save::save(&lab.library.file(&edit.origin)?.path, &edit.version, &edit.text);
    job::run(Limits::default(), save).await.map(Json)
}
