"""Small designs, each for one thing that a check must get right. The first argument names one."""

import json
import os
import socket
import ssl
import sys
import threading
import time
import uuid
from collections.abc import Callable
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any

Design = Callable[[str], int]
DESIGNS: dict[str, Design] = {}
REMEMBERED: set[str] = set()
CONNECTIONS: list[Any] = []


def design(function: Design) -> Design:
    DESIGNS[function.__name__] = function
    return function


# The drivers are imported on demand, so that a design without them starts quickly.
def database(autocommit: bool = False) -> Any:
    import psycopg

    return psycopg.connect(os.environ["DATABASE_URL"], autocommit=autocommit)


def cache(protocol: int = 2) -> Any:
    import redis

    return redis.Redis.from_url(os.environ["REDIS_URL"], protocol=protocol, socket_timeout=None, retry=None)


def call(method: str, path: str, order: str, key: str | None = None) -> int:
    """Sends the body in chunks, and with a credential that no report may show."""
    provider = HTTPConnection("127.0.0.1", int(os.environ["PAYMENTS_URL_PORT"]))
    body = json.dumps({"order": order, "api_key": "hunter2"}).encode()
    headers = {"Authorization": "Bearer hunter2"} | ({"Idempotency-Key": key} if key else {})
    try:
        provider.request(method, path, iter([body[:9], body[9:]]), headers)
        return provider.getresponse().status
    finally:
        provider.close()


def charge(order: str, key: str | None = None) -> int:
    return call("POST", "/charges", order, key)


@design
def unguarded(order: str) -> int:
    return charge(order)


@design
def keyed(order: str) -> int:
    return charge(order, order)


@design
def refunds(order: str) -> int:
    return call("POST", "/refunds" if order.startswith("refund") else "/charges", order, order)


@design
def one_key(order: str) -> int:
    return charge(order, "checkout")


@design
def two_parts(order: str) -> int:
    charge(f"{order} deposit", f"{order} deposit")
    return charge(f"{order} balance", f"{order} balance")


@design
def random_key(order: str) -> int:
    return charge(order, str(uuid.uuid4()))


@design
def key_from_clock(order: str) -> int:
    return charge(order, f"{order}-{int(time.time())}")


@design
def cancels(order: str) -> int:
    """It sends the charge, and drops that call if a lookup beside it fails."""
    provider = HTTPConnection("127.0.0.1", int(os.environ["PAYMENTS_URL_PORT"]))
    provider.request("POST", "/charges", order, {"Idempotency-Key": order})
    try:
        call("GET", f"/charges/{order}", order)
        return provider.getresponse().status
    except OSError:
        return 402
    finally:
        provider.close()


@design
def looks_first(order: str) -> int:
    return charge(order) if call("GET", f"/charges/{order}", order) == 404 else 200


@design
def timeout_as_failure(order: str) -> int:
    try:
        return charge(order, order)
    except OSError:
        return 402


@design
def refuses(order: str) -> int:
    return call("GET", f"/charges/{order}", order)


@design
def remembers(order: str) -> int:
    if order not in REMEMBERED:
        REMEMBERED.add(order)
        charge(order, order)
    return 200


@design
def remembers_failures(order: str) -> int:
    """Only a run with a fault leaves anything in memory."""
    try:
        return charge(order, None if order in REMEMBERED else order)
    except OSError:
        REMEMBERED.add(order)
        return 503


@design
def afterwards(order: str) -> int:
    threading.Timer(0.2, charge, [order, order]).start()
    return 202


@design
def side_by_side(order: str) -> int:
    other = threading.Thread(target=call, args=["GET", f"/charges/{order}", order])
    other.start()
    try:
        return charge(order, order)
    finally:
        other.join()


@design
def row_lock(order: str) -> int:
    with database() as db:
        with db.pipeline():
            db.execute("SELECT 1 FROM accounts WHERE name = 'ana' FOR UPDATE")
            found = db.execute("SELECT 1 FROM orders WHERE reference = %s", [order], prepare=True)
        if not found.fetchone():
            with db.transaction(force_rollback=True):
                db.execute("INSERT INTO orders (reference) VALUES (%s)", [order])
            with db.cursor().copy("COPY orders (reference) FROM STDIN") as rows:
                rows.write_row([order])
    return 201


@design
def lock_order(order: str) -> int:
    """Two transfers deadlock, and the victim's error is taken for success."""
    import psycopg

    try:
        with database() as db:
            for name in sorted(["ana", "bo"], reverse=order == "order-2"):
                db.execute("UPDATE accounts SET balance = balance WHERE name = %s", [name])
            db.execute("INSERT INTO orders (reference) VALUES (%s)", [order])
    except psycopg.errors.DeadlockDetected:
        pass
    return 201


@design
def lost_update(order: str) -> int:
    with database() as db:
        [balance] = db.execute("SELECT balance FROM accounts WHERE name = 'ana'").fetchone()
        db.execute("UPDATE accounts SET balance = %s WHERE name = 'ana'", [balance - 10])
        db.execute("INSERT INTO orders (reference) VALUES (%s)", [order])
    return 201


@design
def row_lease(order: str) -> int:
    with database(autocommit=True) as db:
        claim = """INSERT INTO claims VALUES (%s, false, now() + interval '30 seconds') ON CONFLICT (reference)
                   DO UPDATE SET until = excluded.until WHERE claims.until < now()"""
        return charge(order, order) if db.execute(claim, [order]).rowcount else 409


@design
def leaks_a_lock(order: str) -> int:
    """A failed charge leaves its advisory lock on a connection that stays open."""
    db = database(autocommit=True)
    CONNECTIONS.append(db)
    db.execute("SELECT pg_advisory_lock(1)")
    charge(order, order)
    db.close()
    return 200


@design
def serializable(order: str) -> int:
    with database() as db:
        db.execute("SET TRANSACTION ISOLATION LEVEL " + os.environ["ISOLATION"])
        if not db.execute("SELECT 1 FROM orders WHERE reference = %s", [order]).fetchone():
            db.execute("INSERT INTO orders (reference) VALUES (%s)", [order])
    return 201


@design
def one_statement(order: str) -> int:
    """One statement is not atomic. Only a unique key makes it safe."""
    with database(autocommit=True) as db:
        table = os.environ["TABLE"]
        absent = f"SELECT %s::text WHERE NOT EXISTS (SELECT FROM {table} WHERE reference = %s)"
        db.execute(f"INSERT INTO {table} (reference) {absent}", [order, order])
    return 201


@design
def outbox(order: str) -> int:
    with database(autocommit=True) as db:
        if order:
            db.execute("INSERT INTO claims VALUES (%s) ON CONFLICT DO NOTHING", [order])
            return 200
        for [reference] in db.execute("SELECT reference FROM claims WHERE NOT done").fetchall():
            charge(reference, reference)
            db.execute("UPDATE claims SET done = true WHERE reference = %s", [reference])
    return 200


@design
def redis_lock(order: str) -> int:
    """The library's lock polls, and is released by a script."""
    store = cache(protocol=3)
    with store.lock(f"lock:{order}", timeout=30, sleep=0.001):
        if not store.get(order):
            charge(order)
            store.pipeline().set(order, "paid").expire(order, 86400).execute()
    return 200


@design
def loses_patience(order: str) -> int:
    """After eight tries it goes ahead without the lock."""
    store = cache()
    any(store.set("lock", order, nx=True) for _ in range(8))
    if not store.get(order):
        charge(order)
        store.set(order, "paid")
    return 200


@design
def redis_claim(order: str) -> int:
    lives = int(os.environ["LIVES"])
    return charge(order, order) if cache().set(order, "taken", nx=True, px=lives) else 409


@design
def ignores_proxies(order: str) -> int:
    print("saved", order, "in production")
    return 200


@design
def exits(order: str) -> int:
    charge(order)
    print("out of cheese", flush=True)
    os._exit(7)


@design
def hangs(order: str) -> int:
    print("waiting for Godot")
    time.sleep(3600)
    return 200


@design
def wants_tls(order: str) -> int:
    plain = socket.create_connection(("127.0.0.1", int(os.environ["PAYMENTS_URL_PORT"])))
    ssl.create_default_context().wrap_socket(plain, server_hostname="localhost")
    return 200


@design
def babbles(order: str) -> int:
    with socket.create_connection(("127.0.0.1", int(os.environ["PAYMENTS_URL_PORT"]))) as plain:
        plain.sendall(b"\x00\x01 hello\r\n\r\n")
        plain.recv(1)
    return 200


@design
def unrepeatable(order: str) -> int:
    """A file counts the requests of all runs."""
    with open(os.environ["COUNTER"], "a") as counter:
        counter.write(".")
        if counter.tell() % 5 == 0:
            call("GET", f"/charges/{order}", order)
    return charge(order, order)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])) or "{}")
        self.send_response(DESIGNS[sys.argv[1]](body.get("order", "")))
        self.end_headers()


if sys.argv[2:]:
    DESIGNS[sys.argv[1]]("")
if sys.argv[2:] != ["once"]:
    HTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
