"""Jobs and their values. A job's row is the one authority on its state."""

import hashlib
import logging
import time
import uuid
import zlib
from collections.abc import Iterable, Iterator
from typing import Any

import sqlalchemy as sa
from google.protobuf.message import Message

from contactfold.errors import (
    BusyError,
    CancelledError,
    ConflictError,
    NotFoundError,
)
from contactfold.gateway.database import Database, jobs, values
from contactfold.options import JobState
from contactfold.rpc import metrics

INPUT, RESULT = "input", "result"
"""Keys of a job's values; its stages' results have others."""

JobRow = sa.Row[Any]

_log = logging.getLogger(__name__)
_IS_OPEN = jobs.c.ended.is_(None)


def digest(messages: Iterable[Message]) -> str:
    """Fingerprint a stream of messages."""
    fingerprint = hashlib.sha256()
    for message in messages:
        fingerprint.update(message.SerializeToString(deterministic=True))
    return fingerprint.hexdigest()


class JobStore:
    """Every change is one transaction, and safe to repeat."""

    def __init__(self, database: Database, max_unfinished: int) -> None:
        self._database, self._max_unfinished = database, max_unfinished

    def create(self, owner: str, key: str, name: str, request: list[Message]) -> JobRow:
        """Store a new job, or return the one that the owner made with this key."""
        fingerprint, job_id = digest(request), uuid.uuid4().hex
        mine = jobs.c.owner == owner
        earlier = jobs.select().where(mine, jobs.c.idempotency_key == key)
        if not (found := self._database.execute(earlier)):
            if self.count_unfinished(mine) >= self._max_unfinished:
                most = f"{self._max_unfinished:,}"
                raise BusyError(f"a caller may have {most} unfinished jobs; try later")
            new = jobs.insert().values(
                id=job_id,
                owner=owner,
                idempotency_key=key or None,
                request_digest=fingerprint,
                name=name,
                state=JobState.QUEUED,
                created=time.time(),
            )
            rows = _rows(job_id, INPUT, request)
            try:
                with self._database.transaction() as connection:
                    found = list(connection.execute(new.returning(jobs)))
                    connection.execute(values.insert(), rows)
            except sa.exc.IntegrityError:
                # Another call with this key came first.
                if not (found := self._database.execute(earlier)):
                    raise
        if found[0].request_digest != fingerprint:
            raise ConflictError("idempotency_key: already used for another request")
        return found[0]

    def get(self, job_id: str, owner: str | None = None) -> JobRow:
        """Return a job. Another owner's is not found, like one that never was."""
        query = jobs.select().where(jobs.c.id == job_id)
        if owner is not None:
            query = query.where(jobs.c.owner == owner)
        found = self._database.execute(query) if job_id.isalnum() else []
        if not found:
            raise NotFoundError(f"id: there is no job {job_id!r:.40}")
        return found[0]

    def page(self, owner: str, before: int | None, size: int) -> list[JobRow]:
        """List the owner's newest jobs whose number is below `before`."""
        query = jobs.select().where(jobs.c.owner == owner)
        if before is not None:
            query = query.where(jobs.c.number < before)
        return self._database.execute(query.order_by(jobs.c.number.desc()).limit(size))

    def unfinished(self) -> list[JobRow]:
        """List every owner's queued and running jobs, oldest first."""
        query = sa.select(jobs.c.id, jobs.c.owner, jobs.c.number).where(_IS_OPEN)
        return self._database.execute(query.order_by(jobs.c.number))

    def count_unfinished(self, *conditions: sa.ColumnElement[bool]) -> int:
        """Count the queued and running jobs."""
        query = sa.select(sa.func.count()).where(_IS_OPEN, *conditions)
        return int(self._database.execute(query)[0][0])

    def report(self, job_id: str, activity: str, done: int, total: int) -> None:
        """Record progress, or raise `CancelledError` if the job has ended or gone."""
        with self._database.transaction() as connection:
            _update_open(connection, job_id, activity=activity, done=done, total=total)

    def messages(self, job_id: str, key: str) -> int:
        """Count a value's messages: none if it is not stored."""
        query = sa.select(sa.func.count()).where(*_of(job_id, key))
        return int(self._database.execute(query)[0][0])

    def put(self, job_id: str, key: str, messages: Iterable[Message]) -> None:
        """Store a value, unless the job has ended."""
        rows = _rows(job_id, key, messages)
        with self._database.transaction() as connection:
            _update_open(connection, job_id)
            connection.execute(values.delete().where(*_of(job_id, key)))
            connection.execute(values.insert(), rows)

    def read(self, job_id: str, key: str, message_type: Any) -> Iterator[Any]:
        """Yield a value's messages, as they all stood at one moment."""
        query = sa.select(values.c.message).where(*_of(job_id, key))
        rows = self._database.execute(query.order_by(values.c.position))
        if not rows:
            raise NotFoundError("id: the job has ended, or was deleted")
        return (message_type.FromString(zlib.decompress(row.message)) for row in rows)

    def end(
        self,
        job_id: str,
        state: JobState,
        *,
        error: str = "",
        result: Iterable[Message] = (),
    ) -> None:
        """End a job and drop all but its result. Only the first call has any effect."""
        rows = _rows(job_id, RESULT, result)
        changes = {"activity": "", "done": 0, "total": 0, "error": error}
        try:
            with self._database.transaction() as connection:
                _update_open(connection, job_id, state, ended=time.time(), **changes)
                connection.execute(values.delete().where(values.c.job_id == job_id))
                if rows:
                    connection.execute(values.insert(), rows)
        except CancelledError:
            return
        fields = {"job": job_id, "state": state}
        _log.info("job ended", extra={"fields": fields})
        metrics.JOBS_ENDED.labels(state).inc()

    def delete(self, job_id: str) -> None:
        """Remove a job with its values."""
        self._database.execute(jobs.delete().where(jobs.c.id == job_id))

    def delete_ended_before(self, moment: float) -> None:
        """Remove the jobs that ended before `moment`, in seconds since 1970."""
        self._database.execute(jobs.delete().where(jobs.c.ended < moment))


def _update_open(
    connection: sa.Connection,
    job_id: str,
    state: JobState = JobState.RUNNING,
    **changes: Any,
) -> None:
    """Change an unfinished job. Its row then stays locked, which orders all writers."""
    update = jobs.update().where(jobs.c.id == job_id, _IS_OPEN)
    if not connection.execute(update.values(state=state, **changes)).rowcount:
        raise CancelledError("the job has ended, or was deleted")


def _of(job_id: str, key: str) -> tuple[sa.ColumnElement[bool], ...]:
    return values.c.job_id == job_id, values.c.key == key


def _rows(job_id: str, key: str, messages: Iterable[Message]) -> list[dict[str, Any]]:
    packed = (zlib.compress(message.SerializeToString(), 1) for message in messages)
    return [
        {"job_id": job_id, "key": key, "position": position, "message": data}
        for position, data in enumerate(packed)
    ]
