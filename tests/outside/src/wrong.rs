//! The receipt is added after the order has committed, and each try to mail it has a new key.

use std::time::SystemTime;

use anyhow::Result;
use axum::Router;
use axum::extract::{Path, State};
use axum::routing::put;
use tokio::time::timeout;
use uuid::Uuid;

use crate::{MAIL_TIMEOUT, Order, Receipt, Shop, status};

pub fn router(shop: Shop) -> Router {
    let handler = async |State(shop), Path(number)| status(place(shop, number).await);
    Router::new().route("/orders/{number}", put(handler)).with_state(shop)
}

async fn place(shop: Shop, number: String) -> Result<()> {
    let mut tx = shop.db.begin().await?;
    let is_new = tx.add_order(&Order { number: number.clone(), placed_at: SystemTime::now() }).await?;
    tx.commit().await?;
    if is_new {
        let mut tx = shop.db.begin().await?;
        tx.add_receipt(&Receipt { id: Uuid::new_v4(), order: number }).await?;
        tx.commit().await?;
    }
    Ok(())
}

/// One pass over the outbox.
pub async fn relay(shop: &Shop) -> Result<()> {
    for receipt in shop.db.unsent_receipts().await? {
        timeout(MAIL_TIMEOUT, shop.mailer.send_receipt(&receipt.order, Uuid::new_v4())).await??;
        shop.db.remove_receipt(receipt.id).await?;
    }
    Ok(())
}
