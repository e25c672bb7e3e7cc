//! The PostgreSQL store, on the server that `tests/servers` has started.

use std::env;
use std::io::{self, Write as _};
use std::time::Duration;

use unavez_protocol::asynchronous::Store;
use unavez_protocol::postgres::PostgresStore;
use unavez_protocol::postgres::deadpool_postgres::{
    Config, Pool, PoolConfig, Runtime, tokio_postgres::NoTls,
};
use unavez_protocol::*;

/// `None`, after saying so, if there is no server.
fn pool(connections: usize) -> Option<Pool> {
    let (Ok(port), Ok(password)) = (env::var("UNAVEZ_TEST_POSTGRES_PORT"), env::var("UNAVEZ_TEST_PASSWORD"))
    else {
        let advice = "the PostgreSQL store needs a server: run the tests through tests/servers";
        assert!(env::var("UNAVEZ_REQUIRE_ALL").as_deref() != Ok("1"), "{advice}");
        // Unlike `eprintln!`, this is not captured.
        io::stderr().write_all(format!("skipped: {advice}\n").as_bytes()).unwrap();
        return None;
    };
    let url = Some(format!("host=127.0.0.1 port={port} user=unavez password={password} dbname=postgres"));
    let config = Config { url, pool: Some(PoolConfig::new(connections)), ..Config::new() };
    Some(config.create_pool(Some(Runtime::Tokio1), NoTls).unwrap())
}

async fn store(pool: &Pool, table: &str) -> PostgresStore {
    let store = PostgresStore::new(pool.clone(), table);
    tokio::try_join!(store.create_table(), store.create_table()).unwrap();
    store
}

#[tokio::test]
async fn it_passes_the_suite_under_any_name() {
    let Some(pool) = pool(4) else { return };
    testing::check_store(store(&pool, "my \"operations\"; --").await).await.unwrap();
}

#[tokio::test]
async fn it_keeps_the_first_releases_records_and_passes_over_a_row_that_is_none() {
    let Some(pool) = pool(2) else { return };
    let store = store(&pool, "released").await;
    let damage = "DELETE FROM released; INSERT INTO released VALUES ('damaged', 1, 0, '{')";
    pool.get().await.unwrap().batch_execute(damage).await.unwrap();
    let records: Vec<Record> = serde_json::from_str(include_str!("fixtures/records.json")).unwrap();
    assert_eq!(store.insert(&records[0]).await.unwrap(), Write::Done);
    assert_eq!(store.list_due(Time(3000), 1).await.unwrap(), records[..1]);
    for record in &records[1..] {
        assert_eq!(store.replace(record.version - 1, record).await.unwrap(), Write::Done);
        assert_eq!(store.load(&record.key).await.unwrap().as_ref(), Some(record));
    }
}

#[tokio::test]
async fn a_connection_whose_call_was_given_up_is_not_used_again() {
    let (Some(pool), Some(other)) = (pool(1), pool(1)) else { return };
    let (locked, free) = (store(&pool, "locked").await, store(&pool, "free").await);
    let holder = other.get().await.unwrap();
    holder.batch_execute("BEGIN; LOCK locked").await.unwrap();
    assert!(tokio::time::timeout(Duration::from_millis(200), locked.list_due(Time(0), 1)).await.is_err());
    let listed = tokio::time::timeout(Duration::from_secs(60), free.list_due(Time(0), 1)).await;
    assert_eq!(listed.unwrap().unwrap(), []);
}
