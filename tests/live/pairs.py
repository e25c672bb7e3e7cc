"""Sends 1,000 simultaneous pairs of requests to two processes of an application, with no proxy and no fault.

    tests/servers python3 tests/live/pairs.py tests/live/flask_orders/racy.toml

Each pair has an id of its own. It prints how many of them acted twice, and how many never got a final answer.
"""

import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
import tomllib
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psycopg

PAIRS = 1000
FILE = Path(sys.argv[1])
DESIGN = tomllib.loads(FILE.read_text())
[REQUEST] = DESIGN["request"]
PASSWORD = os.environ["UNAVEZ_TEST_PASSWORD"]
DATABASE = f"postgresql://unavez:{PASSWORD}@127.0.0.1:{os.environ['UNAVEZ_TEST_POSTGRES_PORT']}/postgres"
CACHE = f"redis://:{PASSWORD}@127.0.0.1:{os.environ['UNAVEZ_TEST_REDIS_PORT']}"
CALLS: list[tuple[str, object]] = []


class Provider(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        CALLS.append((body, self.headers["Idempotency-Key"] or object()))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b'{"id": "ch_1"}')

    def log_message(self, format: str, *args: object) -> None:
        pass


def start(variables: dict[str, str]) -> tuple[subprocess.Popen[bytes], int]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    process = subprocess.Popen(
        DESIGN["app"]["start"],
        shell=True,
        cwd=FILE.parent,
        env=os.environ | variables | {"PORT": str(port)},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    while process.poll() is None:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return process, port
        time.sleep(0.05)
    sys.exit("the application did not start")


def is_answered(port: int, name: str, together: threading.Barrier) -> bool:
    request = json.loads(json.dumps(REQUEST).replace(REQUEST["id"], name))
    connection = HTTPConnection("127.0.0.1", port)
    connection.connect()
    together.wait()
    headers = request.get("headers", {}) | {"Content-Type": "application/json"}
    connection.request(*request["send"].split(), json.dumps(request["json"]), headers)
    status = connection.getresponse().status
    connection.close()
    return 200 <= status < 300


def main() -> None:
    provider = ThreadingHTTPServer(("127.0.0.1", 0), Provider)
    threading.Thread(target=provider.serve_forever, daemon=True).start()
    urls = {"postgres": DATABASE, "redis": CACHE, "http": f"http://127.0.0.1:{provider.server_port}"}
    variables = {service["env"]: url for kind, url in urls.items() for service in DESIGN.get(kind, {}).values()}
    names = [f"pair-{number}" for number in range(PAIRS)]
    db = psycopg.connect(DATABASE, autocommit=True, cursor_factory=psycopg.RawCursor)
    for store in DESIGN.get("postgres", {}).values():
        db.execute((FILE.parent / store["schema"]).read_bytes())

    workers, unanswered = [], 0
    try:
        for _ in range(2):
            workers.append(start(variables))
        with ThreadPoolExecutor(2) as senders:
            for name in names:
                together = threading.Barrier(2)
                pair = [senders.submit(is_answered, port, name, together) for _, port in workers]
                unanswered += sum(answer.result() for answer in pair) == 0
    finally:
        for process, _ in workers:
            os.killpg(process.pid, signal.SIGKILL)

    actions = Counter(body for body, _ in set(CALLS))
    for store in DESIGN.get("postgres", {}).values():
        for name in names if "acts" in store else []:
            [actions[name]] = db.execute(store["acts"], [name]).fetchone() or [0]
    print(f"{sum(count > 1 for count in actions.values())} acted twice, {unanswered} stuck")


main()
