//! The async traits in the shapes that a service gives them.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;

use unavez_protocol::asynchronous::{Desk, Driver, DynDesk, DynProvider, DynStore, Provider, Store, local};
use unavez_protocol::*;

use crate::failures::Moody;
use crate::world::{key, order};

fn shared<S, P, D>(store: S, provider: P, desk: D) -> Arc<Driver<S, P, D>> {
    let driver = Driver { policy: Policy::new("billing"), store, provider, desk, clock: Time::now };
    Arc::new(driver)
}

async fn serve<S, P, D>(driver: Arc<Driver<S, P, D>>) -> anyhow::Result<()>
where
    S: Store + 'static,
    P: Provider + 'static,
    D: Desk + 'static,
{
    let task = async move {
        driver.policy.validate()?;
        assert_eq!(driver.handle(order()).await?, Reply::Uncertain);
        assert_eq!(driver.reconcile().await?, Summary::default());
        assert!(driver.load(&key()).await?.is_some());
        Ok(())
    };
    tokio::spawn(task).await?
}

#[tokio::test]
async fn generic_shared_and_dyn_parts_can_be_spawned() -> anyhow::Result<()> {
    serve(shared(MemoryStore::new(), Moody, Moody)).await?;
    serve(shared(Arc::new(MemoryStore::new()), Arc::new(Moody), Box::new(Moody))).await?;
    let parts: (Arc<dyn DynStore>, Box<dyn DynProvider>, Arc<dyn DynDesk>) =
        (Arc::new(MemoryStore::new()), Box::new(Moody), Arc::new(Moody));
    let driver = shared(parts.0, parts.1, parts.2);
    serve(driver.clone()).await?;
    tokio::spawn(async move { driver.reconcile().await }).await??;
    Ok(())
}

#[test]
fn a_part_that_is_not_send_has_the_local_trait() {
    struct Bank(Rc<Cell<u32>>);
    impl local::Provider for Bank {
        async fn act(&self, _: &Call) -> Result<Outcome, Failure> {
            self.0.update(|charges| charges + 1);
            Ok(Outcome::Confirmed("receipt".into()))
        }

        async fn search(&self, _: &Request) -> Result<Option<Payload>, Failure> {
            Ok(None)
        }
    }
    let driver = shared(MemoryStore::new(), Bank(Rc::default()), Moody);
    assert_eq!(pollster::block_on(driver.handle(order())).unwrap(), Reply::Confirmed("receipt".into()));
    assert_eq!(driver.provider.0.get(), 1);
}
