//! Models in which a reduction has to give way, and which are too rare to wait for.

pub const MODELS: [&str; 9] = [
    // The goal is lost as the job starts, and its first call leaves the run stuck.
    r#"
pay, mail, rows = Provider(), Provider(), Table()
order = request("x")
max_faults(0)
@handler(does=[pay, mail], workers=1)
def serve(req):
    return UNKNOWN
@job
def helper():
    if choose([True, False]):
        pay.act(order)
        while True:
            rows.get("goal")
    rows.put("goal", 1)
@eventually
def goal():
    return "goal" in rows.rows
"#,
    // Two loops have one order. Only shuffled ones fail without a fault.
    r#"
rows, flags = Table(), Table()
request("op-x"), request("op-y")
max_faults(1)
assume_no("duplicate", "give-up", "crash", "late-request")
@handler(does=[], workers=1)
def serve(req):
    rows.insert(req.id, flags.insert("first", 1))
    return UNKNOWN
@job
def relay():
    try:
        found = rows.scan()
    except Timeout:
        assert False
    first = [value for value in found.values()]
    flags.get(0)
    assert first == [value for value in found.values()]
"#,
    // Two minimal sets of faults have a kind in common, and each has one of its own.
    r#"
@service
class Dice:
    def roll(self):
        return (fault("red") and fault("green")) or (fault("blue") and fault("green"))
    def again(self):
        return fault("red") and fault("white")
dice = Dice()
max_faults(2)
assume_no("crash", "lost-request", "lost-reply", "late-request")
@task
def player():
    assert not dice.roll()
    assert not dice.again()
"#,
    // A lock is lost between a step that is put off and the next.
    r#"
from postgres import ConnectionFailure, Postgres
db, done = Postgres(), Table()
max_faults(1)
assume_no("crash", "lost-reply", "late-request")
@task
def first():
    with db.transaction():
        if db.insert("a", 1, on_conflict="nothing"):
            assert not done.get("second")
@task
def second():
    if db.insert("a", 2, on_conflict="nothing"):
        done.put("second", 1)
"#,
    // A lock is lost while its holder calls elsewhere, and before it says so.
    r#"
from postgres import Postgres
db, marks = Postgres(rows={"n": 0}), Table()
max_faults(1)
assume_no("crash", "lost-reply", "late-request")
assume_no("lost-request", at=marks)
@task(workers=2)
def holder():
    with db.transaction():
        db.get("n", for_update=True)
        assert marks.insert("inside", 1)
        marks.delete("inside")
"#,
    // A lock is lost, and another service still sees its holder run.
    r#"
from postgres import Postgres
@service
class Register:
    def __init__(self):
        self.holder = None
    def sign(self):
        self.holder = self.holder or attempt()
        return self.holder == attempt()
    def check(self):
        assert self.holder is None or not running(self.holder)
db, register = Postgres(rows={"n": 0}), Register()
max_faults(1)
assume_no("crash", "lost-reply", "late-request")
assume_no("lost-request", at=register)
@task
def first():
    if not register.sign():
        return
    with db.transaction():
        db.update("n", 1)
        db.nextval("turn")
        while True:
            db.get("n")
@task
def second():
    if db.nextval("turn") == 2:
        db.get("n", for_update=True)
        register.check()
"#,
    // The holder of a lock that was lost ends the run when it learns of that.
    r#"
from postgres import ConnectionFailure, Postgres
db = Postgres(rows={"n": 0})
max_faults(1)
assume_no("crash", "lost-reply", "late-request")
@task
def first():
    try:
        with db.transaction():
            db.update("n", 1)
            db.nextval("turn")
            while True:
                db.get("n")
    except ConnectionFailure:
        assert False
def send(call):
    try:
        return call()
    except ConnectionFailure:
        return None
@task
def second():
    if send(lambda: db.nextval("turn")) == 2:
        send(lambda: db.update("n", 2))
@invariant
def one_after_the_other():
    return db.rows["n"] == 0
"#,
    // Two attempts have a key in common after the service that they had it from has forgotten it.
    r#"
@service
class Box:
    def __init__(self):
        self.key = None
    def put(self, key):
        old, self.key = self.key, key
        return old == key
    def get(self, is_there):
        wait((self.key is not None) == is_there)
        return self.key
first, second = Box(), Box()
max_faults(0)
@task
def maker():
    first.put(unique())
    first.put(None)
@task(workers=2)
def reader():
    key = first.get(True)
    first.get(False)
    assert not second.put(key)
"#,
    // Each transaction's first lock is put off.
    r#"
from postgres import DeadlockDetected, Postgres
db = Postgres()
max_faults(0)
@task(workers=2)
def writer():
    try:
        with db.transaction():
            for key in choose(["ab", "ba"]):
                db.insert(key, 1, on_conflict="nothing")
    except DeadlockDetected:
        assert False
"#,
];
