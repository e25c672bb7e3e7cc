"""A pool of asyncpg, which prepares every statement and sends parameters in binary."""

import os
import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import UTC, datetime

import asyncpg
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route


@asynccontextmanager
async def lifespan(_: Starlette) -> AsyncIterator[dict[str, asyncpg.Pool]]:
    async with asyncpg.create_pool(os.environ["DATABASE_URL"], min_size=2) as pool:
        yield {"pool": pool}


async def place(request: Request) -> Response:
    reference = (await request.json())["reference"]
    claim = reference if os.environ["DESIGN"] == "sound" else None
    async with request.state.pool.acquire() as db, db.transaction():
        if not await db.fetchval("SELECT count(*) FROM orders WHERE reference = $1", reference):
            insert = "INSERT INTO orders (reference, claim, token, placed) VALUES ($1, $2, $3, $4)"
            await db.execute(insert, reference, claim, uuid.uuid4(), datetime.now(UTC))
    return Response(status_code=201)


app = Starlette(routes=[Route("/orders", place, methods=["POST"])], lifespan=lifespan)
