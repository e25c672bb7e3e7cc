"""Runs schedules on a Temporal server through its SDK: `driver.py PORT`.

Each line of input is a JSON list of commands for one new workflow id, and each line of output has
their replies in the contract's words. A real worker runs the workflow. The activities are polled and
reported by hand, so that a schedule decides when each try starts, ends and times out.
"""

from __future__ import annotations

import asyncio
import contextlib
import json
import sys
import uuid
from collections.abc import AsyncIterator
from datetime import timedelta
from typing import Any

from temporalio import workflow
from temporalio.api.workflowservice import v1 as api
from temporalio.client import Client, WorkflowFailureError, WorkflowUpdateStage
from temporalio.common import (
    RetryPolicy,
    WorkflowIDConflictPolicy,
    WorkflowIDReusePolicy,
)
from temporalio.exceptions import (
    ActivityError,
    ApplicationError,
    WorkflowAlreadyStartedError,
)
from temporalio.service import RPCError, RPCStatusCode
from temporalio.worker import UnsandboxedWorkflowRunner, Worker

HOUR = timedelta(hours=1)


@workflow.defn
class Flow:
    """The same workflow as the one in mod.rs."""

    def __init__(self) -> None:
        self.messages: list[str] = []

    @workflow.signal
    def signal(self, message: str) -> None:
        self.messages.append(message)

    @workflow.update
    def update(self, message: str) -> None:
        self.messages.append(message)

    @workflow.run
    async def run(self) -> list[str]:
        log: list[str] = []
        while True:
            await workflow.wait_condition(lambda: bool(self.messages))
            message = self.messages.pop(0)
            if message == "finish":
                return log
            if message == "fail":
                raise ApplicationError("asked to")
            if message == "renew":
                workflow.continue_as_new()
            retries = RetryPolicy(timedelta(milliseconds=1), maximum_attempts=2 if message == "work twice" else 0)
            try:
                queue = workflow.info().workflow_id
                await workflow.execute_activity("work", task_queue=queue, start_to_close_timeout=HOUR, retry_policy=retries)
                log.append("done")
            except ActivityError:
                log.append("failed")


class Schedule:
    """One workflow id. Each public method is a command."""

    def __init__(self, client: Client, queue: str) -> None:
        self.client, self.queue, self.id = client, queue, str(uuid.uuid4())
        self.service, self.namespace = client.workflow_service, client.namespace
        self.handle = client.get_workflow_handle(self.id)
        self.tokens: list[bytes] = []
        self.keys: list[tuple[str, str]] = []

    async def start(self, reuse: str, conflict: str) -> None:
        await self.client.start_workflow(
            Flow.run,
            id=self.id,
            task_queue=self.queue,
            id_reuse_policy=WorkflowIDReusePolicy[reuse.upper()],
            id_conflict_policy=WorkflowIDConflictPolicy[conflict.upper()],
        )

    async def signal(self, message: str) -> None:
        await self.handle.signal("signal", message)

    async def signal_with_start(self, message: str) -> None:
        await self.client.start_workflow(
            Flow.run, id=self.id, task_queue=self.queue, start_signal="signal", start_signal_args=[message]
        )

    async def update(self, message: str, update_id: str) -> None:
        await self.handle.start_update("update", message, id=update_id, wait_for_stage=WorkflowUpdateStage.ACCEPTED)

    async def terminate(self) -> None:
        await self.handle.terminate()

    async def describe(self) -> str:
        status = (await self.handle.describe()).status
        return status.name.lower() if status else "unknown"

    async def result(self) -> Any:
        return "waits" if await self.describe() == "running" else await self.handle.result()

    async def poll(self) -> Any:
        """The number of the try's key: its run id with its activity id."""
        activity = await self._activity()
        if activity is None or activity.HasField("last_started_time"):
            return "waits"
        request = api.PollActivityTaskQueueRequest(namespace=self.namespace, task_queue={"name": self.id})
        task = await self.service.poll_activity_task_queue(request)
        self.tokens.append(task.task_token)
        self.keys.append((task.workflow_execution.run_id, task.activity_id))
        return self.keys.index(self.keys[-1])

    async def complete(self, age: str) -> Any:
        if int(age) > len(self.tokens):
            return "waits"
        request = api.RespondActivityTaskCompletedRequest(namespace=self.namespace, task_token=self.tokens[-int(age)])
        await self.service.respond_activity_task_completed(request)
        return None

    async def fail(self, age: str) -> Any:
        if int(age) > len(self.tokens):
            return "waits"
        request = api.RespondActivityTaskFailedRequest(namespace=self.namespace, task_token=self.tokens[-int(age)])
        request.failure.application_failure_info.non_retryable = True
        await self.service.respond_activity_task_failed(request)
        return None

    async def time_out(self) -> Any:
        """Shortens the start-to-close timeout of the running try until it has passed."""
        before = await self._activity()
        if before is None or not before.HasField("last_started_time"):
            return "waits"
        await self._set_timeout(before.activity_id, timedelta(milliseconds=1))
        async for _ in patiently():
            now = await self._activity()
            if now is None or now.activity_id != before.activity_id or not now.HasField("last_started_time"):
                break
        if now is not None and now.activity_id == before.activity_id:
            await self._set_timeout(before.activity_id, HOUR)
        return None

    async def _set_timeout(self, activity_id: str, timeout: timedelta) -> None:
        request = api.UpdateActivityOptionsRequest(namespace=self.namespace, execution={"workflow_id": self.id}, id=activity_id)
        request.activity_options.start_to_close_timeout.FromTimedelta(timeout)
        request.update_mask.paths.append("start_to_close_timeout")
        await self.service.update_activity_options(request)

    async def _activity(self) -> Any:
        """Waits until the workflow has done all that it can, and gives the activity that it waits for."""
        async for _ in patiently():
            try:
                state = (await self.handle.describe()).raw_description
            except RPCError as error:
                if error.status != RPCStatusCode.NOT_FOUND:
                    raise
                break
            if state.workflow_execution_info.HasField("close_time"):
                break
            if not state.HasField("pending_workflow_task"):
                return next(iter(state.pending_activities), None)
        return None

    async def replies(self, commands: list[list[str]]) -> list[str]:
        replies = []
        for name, *arguments in commands:
            try:
                replies.append(repr(await getattr(self, name)(*arguments)))
            except (WorkflowAlreadyStartedError, WorkflowFailureError) as error:
                replies.append(type(error).__name__)
            except RPCError as error:
                if error.status != RPCStatusCode.NOT_FOUND:
                    raise
                replies.append("NotFound")
            await self._activity()
        with contextlib.suppress(RPCError):
            await self.terminate()
        return replies


async def patiently() -> AsyncIterator[None]:
    for _ in range(3000):
        yield
        await asyncio.sleep(0.02)
    raise TimeoutError("the server did not come to rest")


async def main() -> None:
    client = await Client.connect(f"127.0.0.1:{int(sys.argv[1])}")
    queue, room = str(uuid.uuid4()), asyncio.Semaphore(8)

    async def run(line: str) -> list[str]:
        async with room:
            return await Schedule(client, queue).replies(json.loads(line))

    async with Worker(client, task_queue=queue, workflows=[Flow], workflow_runner=UnsandboxedWorkflowRunner()):
        for replies in await asyncio.gather(*map(run, sys.stdin)):
            print(json.dumps(replies))


if __name__ == "__main__":
    asyncio.run(main())
