"""SQLAlchemy's ORM, which creates its table at every start, pings its pool and uses a savepoint."""

import os
import uuid

from flask import Flask, request
from sqlalchemy import create_engine, select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column


class Base(DeclarativeBase):
    pass


class Order(Base):
    __tablename__ = "orders"
    id: Mapped[int] = mapped_column(primary_key=True)
    reference: Mapped[str]
    claim: Mapped[str | None] = mapped_column(unique=True)
    token: Mapped[uuid.UUID] = mapped_column(default=uuid.uuid4)


engine = create_engine(os.environ["DATABASE_URL"], pool_pre_ping=True)
Base.metadata.create_all(engine)
app = Flask(__name__)


@app.post("/orders")
def place() -> tuple[str, int]:
    reference = request.get_json()["reference"]
    with Session(engine) as session, session.begin():
        if not session.scalar(select(Order).where(Order.reference == reference)):
            try:
                with session.begin_nested():
                    claim = reference if os.environ["DESIGN"] == "sound" else None
                    session.add(Order(reference=reference, claim=claim))
            except IntegrityError:
                return "", 200
    return "", 201
