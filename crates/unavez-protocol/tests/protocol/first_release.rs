//! The programs in the documentation of the first release. Add to them; never change what is there.

#[test]
fn the_front_page() -> Result<(), unavez_protocol::Failure> {
    use std::cell::Cell;
    use unavez_protocol::blocking::{Desk, Driver, Provider};
    use unavez_protocol::{
        Call, Case, Failure, Key, MemoryStore, Outcome, Payload, Policy, Reply, Request, Time,
    };

    struct Bank {
        charges: Cell<u32>,
    }

    impl Provider for Bank {
        fn act(&self, _call: &Call) -> Result<Outcome, Failure> {
            self.charges.set(self.charges.get() + 1);
            Ok(Outcome::Confirmed("receipt 1".into()))
        }
        fn search(&self, _request: &Request) -> Result<Option<Payload>, Failure> {
            Ok(None)
        }
    }

    struct Pager;

    impl Desk for Pager {
        fn notify(&self, case: &Case) -> Result<(), Failure> {
            eprintln!("{case:?}");
            Ok(())
        }
    }

    let driver = Driver {
        policy: Policy::new("billing on-call"),
        store: MemoryStore::new(),
        provider: Bank { charges: Cell::new(0) },
        desk: Pager,
        clock: Time::now,
    };
    let key = Key::new("account-7", "charge", "order-1")?;
    let order = Request::new(key.clone(), "20 EUR");

    // A retry gets the stored confirmation, and a changed payload is refused.
    assert_eq!(driver.handle(order.clone())?, Reply::Confirmed("receipt 1".into()));
    assert_eq!(driver.handle(order)?, Reply::Confirmed("receipt 1".into()));
    assert_eq!(driver.handle(Request::new(key, "30 EUR"))?, Reply::Mismatch);
    assert_eq!(driver.provider.charges.get(), 1);

    // Call this on a timer. It finishes what crashes and timeouts left open.
    driver.reconcile()?;
    Ok(())
}

#[test]
fn the_async_driver() -> Result<(), unavez_protocol::Failure> {
    use unavez_protocol::asynchronous::{Desk, Driver, Provider};
    use unavez_protocol::{
        Call, Case, Failure, Key, MemoryStore, Outcome, Payload, Policy, Reply, Request, Time,
    };

    struct Mail;

    impl Provider for Mail {
        async fn act(&self, _call: &Call) -> Result<Outcome, Failure> {
            Err("timed out".into())
        }
        async fn search(&self, _request: &Request) -> Result<Option<Payload>, Failure> {
            Ok(None)
        }
    }

    struct Pager;

    impl Desk for Pager {
        async fn notify(&self, _case: &Case) -> Result<(), Failure> {
            Ok(())
        }
    }

    let policy = Policy::new("support");
    let driver = Driver { policy, store: MemoryStore::new(), provider: Mail, desk: Pager, clock: Time::now };
    let invoice = Request::new(Key::new("account-7", "mail", "invoice-17")?, "Dear customer");
    assert_eq!(pollster::block_on(driver.handle(invoice))?, Reply::Uncertain);
    Ok(())
}

#[test]
fn a_machine_by_hand() -> Result<(), unavez_protocol::Failure> {
    use unavez_protocol::machine::{Command, Event, Handler, Machine, Next};
    use unavez_protocol::{Key, Policy, Reply, Request, Time, Write};

    let request = Request::new(Key::new("account-7", "charge", "order-1")?, "20 EUR");
    let mut handler = Handler::new(&Policy::new("billing on-call"), request);
    let mut step = |event| handler.step(event, Time(0));

    assert!(matches!(step(Event::Start), Next::Run(Command::Insert(_))));
    assert!(matches!(step(Event::Wrote(Write::Done)), Next::Run(Command::Act(_))));
    // The provider times out, which is recorded as uncertain rather than failed.
    assert!(matches!(step(Event::Failed), Next::Run(Command::Replace { .. })));
    assert_eq!(step(Event::Wrote(Write::Done)), Next::Done(Reply::Uncertain));
    Ok(())
}
