"""DBOS's queue of jobs, and the upkeep that lets no job be forgotten."""

import logging
import time
import uuid
from contextlib import suppress
from threading import Event, Thread

import sqlalchemy as sa
from dbos import (
    DBOS,
    DBOSPortableJSONSerializer,
    SetEnqueueOptions,
    SetWorkflowID,
    WorkflowStatus,
)

from contactfold.errors import UnavailableError
from contactfold.gateway.database import Database, gateways
from contactfold.gateway.job_run import JobRun
from contactfold.gateway.store import JobRow, JobStore
from contactfold.options import JobPolicy, JobState
from contactfold.pipeline.stages import Runner
from contactfold.rpc import metrics

_log = logging.getLogger(__name__)

_QUEUE = "jobs"
# DBOS resumes only workflows of its own version. Ours replay under any recipe, so
# this never changes.
_VERSION = "1"
_MAX_RECOVERIES = 25
_PRIORITIES = 2**31 - 1
_BEAT_SECONDS, _BEATS_PER_AUDIT = 2.0, 15
_LEASE_SECONDS = 10.0
_LIVE = ["ENQUEUED", "PENDING"]
_GIVEN_UP = "MAX_RECOVERY_ATTEMPTS_EXCEEDED"
_OVER = ["SUCCESS", "ERROR", "CANCELLED", _GIVEN_UP]


class Scheduler:
    """Runs jobs in this gateway. There can be only one in a process, as of DBOS."""

    def __init__(self, policy: JobPolicy, runner: Runner) -> None:
        self._policy, self._id = policy, uuid.uuid4().hex
        self._database = Database(policy.database_url)
        self.store = JobStore(self._database, policy.max_unfinished)
        self.stopping, self._stopped = Event(), Event()
        DBOS(
            config={
                "name": "contactfold",
                "system_database_url": self._database.url.render_as_string(False),
                "application_version": _VERSION,
                "executor_id": self._id,
                "serializer": DBOSPortableJSONSerializer(),
                "use_listen_notify": False,
                "db_engine_kwargs": {"pool_pre_ping": True},
                "sys_db_pool_size": 10,
                "log_level": "WARNING",
            }
        )

        @DBOS.workflow(name="job", max_recovery_attempts=_MAX_RECOVERIES)
        def run_job(job_id: str) -> None:
            JobRun(job_id, self.store, runner, self.stopping).execute()

        self._workflow = run_job

    def start(self) -> None:
        """Begin to run jobs, those of gateways that have gone included."""
        if not self._database.is_shared:  # The file's lock shows that they have gone.
            self._database.execute(gateways.delete())
        self._beat()
        DBOS.launch()
        # A partition for each caller: one's backlog never stands before another's job.
        self._queue = DBOS.register_queue(
            _QUEUE,
            partition_worker_concurrency=self._policy.concurrency,
            polling_interval_sec=0.1,
            on_conflict="always_update",
        )
        Thread(target=self._keep_up, name="upkeep", daemon=True).start()

    def enqueue(self, job: JobRow) -> None:
        """Queue a stored job. Doing so twice runs it once."""
        # On SQLite, DBOS knows the time of a job only to the second.
        in_order = 1 + job.number % _PRIORITIES
        with (
            SetWorkflowID(job.id),
            SetEnqueueOptions(queue_partition_key=f"/{job.owner}", priority=in_order),
        ):
            self._queue.enqueue(self._workflow, job.id)
        DBOS.wake_queue(_QUEUE)

    def stop(self, grace_seconds: float) -> None:
        """Start no job, let running ones finish for a while, and hand on the rest."""
        self.stopping.set()
        DBOS.destroy(workflow_completion_timeout_sec=int(grace_seconds))
        self._stopped.set()
        with suppress(UnavailableError):  # The lease would run out by itself.
            self._database.execute(gateways.delete().where(gateways.c.id == self._id))

    def _keep_up(self) -> None:
        beats = 0
        while not self._stopped.is_set():
            try:
                self._beat()
                if not self.stopping.is_set():
                    self._adopt_orphans()
                    self._tidy()
                    if beats % _BEATS_PER_AUDIT == 0:
                        self._audit()
                beats += 1
            except Exception:
                _log.warning("upkeep failed, and will be tried again", exc_info=True)
            self._stopped.wait(_BEAT_SECONDS)

    def _beat(self) -> None:
        with self._database.transaction() as connection:
            connection.execute(gateways.delete().where(gateways.c.id == self._id))
            connection.execute(
                gateways.insert().values(id=self._id, last_seen=time.time())
            )

    def _adopt_orphans(self) -> None:
        """Requeue silent gateways' jobs. A mistake costs time only: a job ends once."""
        running = _workflows(["PENDING"])
        silent = gateways.c.last_seen < time.time() - _LEASE_SECONDS
        self._database.execute(gateways.delete().where(silent))
        alive = {row.id for row in self._database.execute(sa.select(gateways.c.id))}
        gone = {workflow.executor_id or "" for workflow in running} - alive - {self._id}
        if gone:
            adopted = DBOS.recover_workflows(sorted(gone))
            _log.info("adopted jobs", extra={"fields": {"jobs": len(adopted)}})

    def _tidy(self) -> None:
        """Forget finished workflows, and jobs past their retention."""
        over = _workflows(_OVER, limit=1000)
        for workflow in over:
            if workflow.status == _GIVEN_UP:
                cause = f"the gateway was lost {_MAX_RECOVERIES} times while it ran"
                self.store.end(workflow.workflow_id, JobState.FAILED, error=cause)
        if over:
            DBOS.delete_workflows([workflow.workflow_id for workflow in over])
        if self._policy.retention_seconds is not None:
            self.store.delete_ended_before(time.time() - self._policy.retention_seconds)
        metrics.JOBS_UNFINISHED.set(self.store.count_unfinished())

    def _audit(self) -> None:
        """Queue any job with no workflow: a crash may come between the two writes."""
        unfinished = self.store.unfinished()
        queued = {workflow.workflow_id for workflow in _workflows(_LIVE)}
        for job in unfinished:
            if job.id not in queued:
                self.enqueue(job)


def _workflows(statuses: list[str], limit: int | None = None) -> list[WorkflowStatus]:
    return DBOS.list_workflows(
        status=statuses, limit=limit, load_input=False, load_output=False
    )
