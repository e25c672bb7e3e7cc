//! A shop that stores an order and mails its receipt through an outbox, in a [`wrong`] and a [`sound`]
//! version. Nothing here knows of the harness.

pub mod sound;
pub mod wrong;

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use anyhow::Result;
use async_trait::async_trait;
use axum::http::StatusCode;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

pub const MAIL_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Order {
    pub number: String,
    pub placed_at: SystemTime,
}

/// A row of the outbox.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Receipt {
    pub id: Uuid,
    pub order: String,
}

#[async_trait]
pub trait Db: Send + Sync {
    async fn begin(&self) -> Result<Box<dyn Tx>>;
    async fn unsent_receipts(&self) -> Result<Vec<Receipt>>;
    async fn remove_receipt(&self, id: Uuid) -> Result<()>;
}

/// It rolls back when it is dropped.
#[async_trait]
pub trait Tx: Send {
    /// False if the number is taken.
    async fn add_order(&mut self, order: &Order) -> Result<bool>;
    async fn add_receipt(&mut self, receipt: &Receipt) -> Result<()>;
    async fn commit(self: Box<Self>) -> Result<()>;
}

#[async_trait]
pub trait Mailer: Send + Sync {
    async fn send_receipt(&self, order: &str, idempotency_key: Uuid) -> Result<()>;
}

#[derive(Clone)]
pub struct Shop {
    pub db: Arc<dyn Db>,
    pub mailer: Arc<dyn Mailer>,
}

fn status(result: Result<()>) -> StatusCode {
    result.map_or(StatusCode::SERVICE_UNAVAILABLE, |()| StatusCode::CREATED)
}
