//! The shop's traits on the harness's PostgreSQL and provider, and both versions under every fault.

use std::sync::Arc;

use anyhow::Result;
use async_trait::async_trait;
use axum::Router;
use axum::body::Body;
use axum::http::Request;
use shop::{Db, Mailer, Order, Receipt, Shop, Tx, sound, wrong};
use tower::ServiceExt;
use unavez_harness::{Answer, Fault, Harness, Postgres, Provider, Transaction};
use uuid::Uuid;

struct FakeDb(Postgres);
struct FakeTx(Transaction);
struct FakeMailer(Provider);

#[async_trait]
impl Db for FakeDb {
    async fn begin(&self) -> Result<Box<dyn Tx>> {
        Ok(Box::new(FakeTx(self.0.begin().await?)))
    }

    async fn unsent_receipts(&self) -> Result<Vec<Receipt>> {
        Ok(self.0.table("outbox").select().fetch().await?.into_values().collect())
    }

    async fn remove_receipt(&self, id: Uuid) -> Result<()> {
        self.0.table::<Receipt>("outbox").delete(id).await?;
        Ok(())
    }
}

#[async_trait]
impl Tx for FakeTx {
    async fn add_order(&mut self, order: &Order) -> Result<bool> {
        let is_new = self.0.table("orders").insert_or_ignore(&order.number, order).await?;
        if is_new {
            self.0.act(&order.number).await?;
        }
        Ok(is_new)
    }

    async fn add_receipt(&mut self, receipt: &Receipt) -> Result<()> {
        Ok(self.0.table("outbox").insert(receipt.id, receipt).await?)
    }

    async fn commit(self: Box<Self>) -> Result<()> {
        Ok(self.0.commit().await?)
    }
}

#[async_trait]
impl Mailer for FakeMailer {
    async fn send_receipt(&self, order: &str, idempotency_key: Uuid) -> Result<()> {
        Ok(self.0.act_with_key(order, idempotency_key).await?)
    }
}

fn harness(
    router: fn(Shop) -> Router,
    relay: impl AsyncFn(&Shop) -> Result<()> + Send + Sync + 'static,
) -> Harness {
    let mut harness = Harness::new();
    let (db, mail) = (harness.postgres("db"), harness.provider("mail"));
    let shop = Shop { db: Arc::new(FakeDb(db)), mailer: Arc::new(FakeMailer(mail)) };
    let router = router(shop.clone());
    let place = async move |order: unavez_harness::Request| {
        let request = Request::put(format!("/orders/{}", order.id)).body(Body::empty())?;
        let response = router.clone().oneshot(request).await?;
        Ok(if response.status().is_success() { Answer::Done } else { Answer::Retry })
    };
    harness.handler("place", place).does(db).later(mail);
    harness.job("relay", async move || Ok(relay(&shop).await?));
    harness.request("order-1").max_faults(2);
    harness.assume_no([Fault::KeyExpiry], "the relay runs every second, and keys live for a day");
    harness
}

#[test]
fn the_sound_shop_holds() {
    harness(sound::router, sound::relay).check();
}

#[test]
fn a_receipt_outside_the_transaction_can_be_lost() {
    let findings = harness(wrong::router, sound::relay).explore().findings();
    assert!(findings.iter().any(|found| found.to_string().starts_with("stuck with crash")), "{findings:?}");
}

#[test]
fn a_new_key_for_each_try_mails_twice() {
    let findings = harness(sound::router, wrong::relay).explore().findings();
    let findings: Vec<String> = findings.iter().map(ToString::to_string).collect();
    assert!(
        findings.contains(&"duplicate-action of mail with crash (unstable-key)".to_owned()),
        "{findings:?}"
    );
}
