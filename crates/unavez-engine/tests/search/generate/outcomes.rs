//! Two tasks that write down all that they are told. Each pair of stories breaks one of several invariants, so a
//! search that loses an interleaving is likely to lose a finding.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};

use super::{indent, joined, one_of};

const INVARIANTS: usize = 13;

const BOARD: &str = r#"
from postgres import DatabaseError, DeadlockDetected, Postgres, SerializationFailure

@service
class Board:
    def __init__(self):
        self.stories = {}
    def tell(self, who, story):
        self.stories[who] = story
    def count(self):
        return len(self.stories)

@service
class Box:
    def __init__(self):
        self.first = self.second = None
    def read(self):
        return self.first
    def write(self, token):
        self.first, old = token, self.first
        return old == token
    def take(self):
        self.first, old = None, self.first
        return old
    def shift(self):
        self.first, self.second = self.second, self.first
    def sign(self):
        self.first = attempt()
    def is_held(self):
        return self.first is not None and running(self.first)
    def is_below(self, token):
        return None not in (token, self.first) and list({token, self.first})[0] == token

board, box = Board(), Box()

def more(story, news):
    return story * 7 + (news if isinstance(news, int) else news is not None) + 1
"#;

const DATABASES: [&str; 5] = [
    "db = Postgres(rows={'n': 0, 'm': 0})",
    "db = Postgres(rows={'n': 0, 'm': 0})",
    "db = Postgres(rows={'n': 0, 'm': 0})",
    "db = Postgres(isolation='repeatable read', rows={'n': 0, 'm': 0})",
    "db = Postgres(isolation='serializable', rows={'n': 0, 'm': 0})",
];

const STATEMENTS: [&str; 20] = [
    "db.insert('a', who, on_conflict='nothing')",
    "db.insert('a', who, on_conflict='nothing')",
    "db.insert('b', who, on_conflict='nothing')",
    "db.insert('b', who, on_conflict='update')",
    "db.insert('n', who)",
    "db.get('a')",
    "db.get('n')",
    "db.get('n', for_update=True)",
    "len(db.scan())",
    "db.update('n', who, where=lambda n: n == 0)",
    "db.update('a', 0)",
    "db.update('n', lambda n: 2 * n + who, returning=True)",
    "db.update('m', who)",
    "db.update('m', who)",
    "db.get('m', for_update=True)",
    "db.delete('n')",
    "db.advisory_xact_lock(1)",
    "db.act(f'act {who}')",
    "board.count()",
    "board.count()",
];

const TOKENS: [&str; 10] = [
    "token := box.read()",
    "token := box.read()",
    "token := box.take()",
    "box.write(token)",
    "box.write(token)",
    "box.write(unique())",
    "box.shift()",
    "box.sign()",
    "box.is_held()",
    "box.is_below(token)",
];

const KINDS: [&str; 4] = ["crash", "lost-request", "lost-reply", "late-request"];

fn task(who: usize, block: &str, calls: &[&str]) -> String {
    let calls: Vec<_> = calls.iter().map(|call| format!("story = more(story, ({call}))")).collect();
    let errors = ["DeadlockDetected", "SerializationFailure", "(DatabaseError, Timeout)"];
    let handlers =
        (3..).zip(errors).map(|(news, error)| format!("except {error}:\n    story = more(story, {news})\n"));
    let tried = indent(&format!("{block}\n{}", indent(&calls.join("\n"))));
    let body = format!(
        "who, story, token = {who}, 0, unique()\ntry:\n{tried}{}board.tell(who, story)",
        handlers.collect::<String>()
    );
    format!("@task\ndef task_{who}():\n{}", indent(&body))
}

fn invariants(salt: usize) -> String {
    let invariant = |number| {
        format!(
            "@invariant\ndef story_{number}():\n    \
             return len(board.stories) < 2 or (board.stories[1] * 1009 + board.stories[2]) * {salt} % 10007 % {INVARIANTS} != {number}\n"
        )
    };
    (0..INVARIANTS).map(invariant).collect()
}

pub fn model() -> BoxedStrategy<String> {
    let block = || prop_oneof![5 => Just("with db.transaction():"), 1 => Just("if True:")];
    let transaction = || (block(), vec(select(&STATEMENTS[..]), 1..=3));
    let tokens = || (Just("if True:"), vec(select(&TOKENS[..]), 2..=4));
    let tasks =
        (prop_oneof![2 => [transaction(), transaction()], 1 => [tokens(), tokens()]], 1..10_007_usize)
            .prop_map(|([first, second], salt)| {
                task(1, first.0, &first.1) + &task(2, second.0, &second.1) + &invariants(salt)
            });
    let faults = (select(&[0, 1, 1, 1, 2][..]), subsequence(&KINDS[..], 2..=3)).prop_map(|(most, kinds)| {
        let kinds: Vec<_> = kinds.iter().map(|kind| format!("{kind:?}")).collect();
        format!("max_faults({most})\nassume_no({})\n", kinds.join(", "))
    });
    joined([one_of(&[BOARD]), one_of(&DATABASES), faults.boxed(), tasks.boxed()])
}
