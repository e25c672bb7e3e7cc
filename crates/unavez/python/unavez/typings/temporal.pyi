# Written by `unavez stubs`, which overwrites it.
"""Temporal: workflow ids, activities that repeat and overlap, signals, updates and continue-as-new.

    temporal = Temporal()

    def charge(info, req):
        payments.act(req, key=info["workflow_id"])

    def checkout(req):
        temporal.execute_activity(charge, req)

    @job(workers=2)
    def worker():
        run_activity(temporal)

A handler calls `temporal.start_workflow(checkout, req, id=req.id)`. A workflow is a function that is
replayed from its history, so a recorded activity does not run again. [1] It can call no other
service, and of this one only `execute_activity`, `next_signal` and `continue_as_new`. An activity is
a function that a worker runs, from the top on each try. Its `info` has "workflow_id", "run_id" and
"activity_id". The last two together are the same on each try, and differ in a new run. [1]

Predicates read `temporal.workflows[id]["status"]`. The SDK's own resends are merged by the server, so
they add nothing here; a second call is a new one. [2]

With `timing`, a `start_to_close_timeout` passes exactly then, and a closed workflow is kept for at
least the `retention`. Where those numbers are given, they replace the two faults.

Faults
  pause       The start-to-close timeout passes while the activity still runs, so the next try can
              overlap it. A worker that has died shows in no other way. [1]
  key-expiry  The retention period of a closed workflow ends, and its id is forgotten. [3]

Sources
  [1] https://docs.temporal.io/activity-definition
  [2] https://docs.temporal.io/handling-messages
  [3] enums/v1/workflow.proto and workflowservice/v1/request_response.proto in https://github.com/temporalio/api
  [4] Seen on the development server, which the tests compare with this contract.

Left out
  Activities in parallel, heartbeats, timers, child workflows, cancellation, queries, resets, the
  results of updates, and message handlers that interleave: a workflow takes its messages in order.
"""

from typing import Any
from __builtins__ import *

REUSE_POLICIES: Any

CONFLICT_POLICIES: Any

class TemporalError(Exception):
    """Any error from the SDK."""

class RPCError(TemporalError):
    """A call failed. It does not say that nothing happened."""

class DeadlineExceeded(RPCError, Timeout):
    """No answer came. The call may have been carried out, or may still be."""

class NotFound(RPCError):
    """The workflow has no open run, or this try of the activity has timed out or ended. [4]"""

class WorkflowFailureError(TemporalError):
    """The workflow failed or was terminated."""

class FailureError(TemporalError):
    """Fails a workflow that does not catch it."""

class ApplicationError(FailureError):
    """A failure that a workflow raises itself."""

class ActivityError(FailureError):
    """The activity is not tried again. `args[0]` is its exception, or None if its last try timed out.

    A try that timed out may have done its work, or may still do it.
    """

class WorkflowAlreadyStartedError(FailureError):
    """The id has an open run, perhaps from an earlier try, or a closed one that rules a new one out. [3]"""

class _Suspended(BaseException):
    """Ends a replay at the first command that the history does not answer."""

def run_activity(temporal: Any) -> Any:
    """What a worker does: waits for a try of an activity, runs it, and reports how it ended.

    After an exception that may be retried it reports nothing, which the timeout makes up for.
    """

class Temporal:
    """A namespace with one task queue. `retention` is in seconds."""
    _replay: Any
    activities: Any
    retention: Any
    tries: Any
    workflows: Any

    def __init__(self, retention: Any = None) -> None: ...

    def __client__(self, send: Any, method: Any, arguments: Any) -> Any: ...

    def start_workflow(self, workflow: Any, *args: Any, id: Any, id_reuse_policy: Any = "allow_duplicate", id_conflict_policy: Any = "fail") -> Any:
        """Starts `workflow(*args)` and returns the run's id. An id has at most one open run. [3]

        With an open run: WorkflowAlreadyStartedError, or by `id_conflict_policy` "use_existing" or
        "terminate_existing". With a closed one it starts again, unless `id_reuse_policy` is
        "reject_duplicate", or is "allow_duplicate_failed_only" and that run completed.
        """

    def signal_workflow(self, id: Any, message: Any) -> Any:
        """Queues a message for the open run, or raises NotFound. A second call queues it again. [2]

        A message that the run has not taken when it ends is lost.
        """

    def signal_with_start(self, workflow: Any, *args: Any, id: Any, message: Any) -> Any:
        """`signal_workflow`, which first starts a run if there is no open one. Returns the run's id. [3]"""

    def update_workflow(self, id: Any, message: Any, update_id: Any) -> Any:
        """Like `signal_workflow`, but a run drops an `update_id` that it knows. A new run knows none. [2]"""

    def terminate_workflow(self, id: Any) -> Any:
        """Closes the open run at once, or raises NotFound. A try of its activity runs on. [4]"""

    def describe_workflow(self, id: Any) -> Any:
        """The latest run's status: "running", "completed", "failed" or "terminated". Raises NotFound."""

    def get_result(self, id: Any) -> Any:
        """Waits until the latest run has closed, and returns its result, or raises WorkflowFailureError."""

    def execute_activity(self, activity: Any, *args: Any, start_to_close_timeout: Any = None, maximum_attempts: Any = None, non_retryable: Any = ...) -> Any:
        """In a workflow: the result of `activity(info, *args)`, which is tried until it returns. [1] [2]

        Raises ActivityError after `maximum_attempts` tries, or after an exception whose class is among
        the `non_retryable`.
        """

    def next_signal(self, wait: Any = True) -> Any:
        """In a workflow: the oldest message, from a signal or an update. Without `wait`, None if there is none."""

    def continue_as_new(self, *args: Any) -> Any:
        """In a workflow: ends this run, and starts another with these arguments and no history. [2]"""

    def poll_activity_task(self) -> Any:
        """Waits for an activity that is due, and starts a try of it."""

    def complete_activity(self, token: Any, result: Any = None) -> Any:
        """Records the result, or raises NotFound if this try has timed out. [1] [4]"""

    def fail_activity(self, token: Any, error: Any) -> Any:
        """Records a failure that is not retried, or raises NotFound if this try has timed out. [4]"""

    def activity_times_out(self) -> Any:
        """A try is given up once its worker has ended, or sooner if the worker pauses. [1]"""

    def retention_ends(self) -> Any:
        """A closed workflow is forgotten, so that its id can start again under any policy. [3]"""

    def _open(self, id: Any, workflow: Any, args: Any) -> Any: ...

    def _start_run(self, id: Any, run_id: Any, workflow: Any, args: Any) -> Any: ...

    def _open_run(self, id: Any) -> Any: ...

    def _close(self, id: Any, status: Any, result: Any = None) -> Any: ...

    def _end_try(self, token: Any) -> Any: ...

    def _record(self, id: Any, outcome: Any) -> Any: ...

    def _recorded(self, command: Any) -> Any: ...

    def _advance(self, id: Any) -> Any:
        """Replays the run, and carries out its next commands, until it has to wait or has closed."""

    def _run_workflow(self, id: Any, run: Any) -> Any:
        """Returns the first command that is not in the history, or closes the run."""
