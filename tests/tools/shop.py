"""A checkout with no guard, for `unavez live` to find."""

import os
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.request import urlopen


class Checkout(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        order = self.rfile.read(int(self.headers["Content-Length"]))
        urlopen(os.environ["PAYMENTS_URL"] + "/charges", order).close()
        self.send_response(200)
        self.send_header("Content-Length", "0")
        self.end_headers()


HTTPServer(("127.0.0.1", int(os.environ["PORT"])), Checkout).serve_forever()
