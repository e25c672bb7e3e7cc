"""Stripe's SDK, which retries by itself under a key of its own making unless it is given one."""

import os

import stripe
from flask import Flask, request

stripe.enable_telemetry = False
client = stripe.StripeClient("sk_test_x", base_addresses={"api": os.environ["STRIPE_URL"]}, max_network_retries=1)
app = Flask(__name__)


@app.post("/orders")
def place() -> tuple[str, int]:
    reference = request.get_json()["reference"]
    client.v1.payment_intents.create(
        {"amount": 2000, "currency": "eur", "metadata": {"order": reference}},
        {"idempotency_key": reference} if os.environ["DESIGN"] == "sound" else {},
    )
    return "", 201
