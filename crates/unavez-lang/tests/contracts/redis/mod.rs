//! The contract `redis` against a Redis server and its replica.

mod command;
mod server;

use std::sync::{Mutex, PoisonError};

use proptest::collection::vec;
use proptest::prelude::*;
use unavez_engine::{Action, Run};

use self::command::{Command, any_command};
use self::server::Server;
use crate::runs::{Contract, after, distinct, exhaust, reply};
use crate::servers::{assert_all, refutes};

#[derive(Clone, Debug)]
struct Schedule {
    policy: &'static str,
    moves: Vec<Move>,
}

#[derive(Clone, Debug)]
enum Move {
    Send(Command),
    TimePasses,
    MemoryRunsOut,
    /// The replica misses these commands, and then takes over.
    Failover(Vec<Command>),
}

/// What the server did.
#[derive(Debug)]
enum Seen {
    Reply {
        command: Command,
        reply: String,
    },
    /// The contract's event happened as often as it could, and left this dict.
    Event {
        name: &'static str,
        contents: String,
    },
}

fn any_schedule() -> impl Strategy<Value = Schedule> {
    let any_move = prop_oneof![
        40 => any_command().prop_map(Move::Send),
        5 => Just(Move::TimePasses),
        2 => Just(Move::MemoryRunsOut),
        1 => vec(any_command(), 1..4).prop_map(Move::Failover),
    ];
    let policy = proptest::sample::select(&["noeviction", "volatile-lru", "allkeys-lru"][..]);
    (policy, vec(any_move, 1..10)).prop_map(|(policy, moves)| Schedule { policy, moves })
}

fn run(servers: &[Server; 2], schedule: &Schedule) -> Vec<Seen> {
    servers.iter().for_each(|server| server.reset(schedule.policy));
    let [mut primary, mut replica] = servers.each_ref();
    let mut history = Vec::new();
    // The last move shows which keys have a time to live.
    for next in schedule.moves.iter().chain([&Move::TimePasses]) {
        let send = |&command: &Command| Seen::Reply { command, reply: primary.reply(command) };
        let name = match next {
            Move::Send(command) => {
                history.push(send(command));
                continue;
            }
            Move::TimePasses => {
                primary.let_time_pass();
                "key_expires"
            }
            Move::MemoryRunsOut => {
                primary.run_out_of_memory();
                "key_is_evicted"
            }
            Move::Failover(missed) => {
                replica.fall_behind(primary);
                history.extend(missed.iter().map(send));
                (primary, replica) = (replica, primary);
                "replica_is_promoted"
            }
        };
        history.push(Seen::Event { name, contents: primary.contents() });
    }
    history
}

fn model(policy: &str, history: &[Seen]) -> String {
    let mut text = format!(
        r#"
cache = Redis(maxmemory_policy="{policy}")
assume_no("crash", "lost-request", "lost-reply", "late-request")
max_faults(100)

@task
def client():
    pass
"#
    );
    for seen in history {
        if let Seen::Reply { command, .. } = seen {
            text += &format!(
                "    try:\n        cache.{}\n    except ResponseError:\n        pass\n",
                command.call()
            );
        }
    }
    text
}

fn allows(contract: &Contract, policy: &str, history: &[Seen]) -> Result<(), String> {
    let holds = |run: &Run, contents: &str| {
        run.snapshot().services[0]
            .1
            .iter()
            .any(|field| field.name == "keys" && field.value.to_string() == contents)
    };
    contract.simulate(&model(policy, history), |run| {
        let mut runs = after(&run, |step| step.action == Action::Start);
        for (number, seen) in history.iter().enumerate() {
            runs = match seen {
                Seen::Reply { reply: given, .. } => distinct(
                    runs.iter()
                        .flat_map(|run| after(run, |step| reply(step).as_ref() == Some(given)))
                        .collect(),
                ),
                Seen::Event { name, contents } => {
                    exhaust(runs, name).into_iter().filter(|run| holds(run, contents)).collect()
                }
            };
            if runs.is_empty() {
                return Err(format!("the contract does not allow the last of {:#?}", &history[..=number]));
            }
        }
        Ok(())
    })
}

/// Gives `test` the comparison of a contract with the servers, which it has to itself.
fn with_servers(test: impl FnOnce(&dyn Fn(&Contract, &Schedule) -> Result<(), String>)) {
    static TURN: Mutex<()> = Mutex::new(());
    let Some(primary) = Server::find("UNAVEZ_TEST_REDIS_PORT") else { return };
    let Some(replica) = Server::find("UNAVEZ_TEST_REPLICA_PORT") else { return };
    let (servers, _turn) = ([primary, replica], TURN.lock().unwrap_or_else(PoisonError::into_inner));
    test(&|contract, schedule| allows(contract, schedule.policy, &run(&servers, schedule)));
}

#[test]
fn the_contract_allows_what_the_server_does() {
    let contract = Contract::built_in("redis");
    with_servers(|compare| assert_all(&any_schedule(), |schedule| compare(&contract, schedule)));
}

#[test]
fn the_server_refutes_each_broken_twin() {
    with_servers(|compare| {
        let twin = |flaw: &str, right: &str, wrong: &str| {
            let twin = Contract::built_in("redis").broken(right, wrong);
            assert!(
                refutes(&any_schedule(), |schedule| compare(&twin, schedule)),
                "no schedule notices that {flaw}"
            );
        };
        twin("NX overwrites", "(nx and key in self.keys) or ", "");
        twin("SET keeps the time to live", "if keepttl else", "if ttl is None else");
        twin("INCR drops the time to live", "value + 1, self.expiries.get(key))", "value + 1, None)");
        twin(
            "the release does not compare",
            "self.delete(key) if self.keys.get(key) == value else 0",
            "self.delete(key)",
        );
        twin("nothing is evicted", "fault(\"eviction\")", "False");
        twin("a failover loses nothing", "fault(\"failover\")", "False");
    });
}
