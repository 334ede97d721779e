"""The gateway's tables, in SQLite or PostgreSQL. DBOS keeps its own beside them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from filelock import FileLock, Timeout

from contactfold.errors import InputError, PreconditionError, UnavailableError
from contactfold.files import home

FORMAT_VERSION = 1
"""Of the tables and of the messages in them. Raise it only with a migration."""
_SCHEMA_LOCK = 0x636F6E74

metadata = sa.MetaData()
format_version = sa.Table(
    "contactfold_format", metadata, sa.Column("version", sa.Integer, nullable=False)
)
jobs = sa.Table(
    "contactfold_jobs",
    metadata,
    sa.Column(
        "number", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True
    ),
    sa.Column("id", sa.String, nullable=False, unique=True),
    sa.Column("owner", sa.String, nullable=False),
    sa.Column("idempotency_key", sa.String),
    sa.Column("request_digest", sa.String, nullable=False),
    sa.Column("name", sa.String, nullable=False),
    sa.Column("state", sa.String, nullable=False),
    sa.Column("activity", sa.String, nullable=False, default=""),
    sa.Column("done", sa.Integer, nullable=False, default=0),
    sa.Column("total", sa.Integer, nullable=False, default=0),
    sa.Column("error", sa.String, nullable=False, default=""),
    # Seconds since 1970.
    sa.Column("created", sa.Double, nullable=False),
    sa.Column("ended", sa.Double),
    sa.UniqueConstraint("owner", "idempotency_key"),
    sa.Index("contactfold_jobs_by_owner", "owner", "number"),
    sa.Index("contactfold_jobs_by_end", "ended", "owner"),
)
# A value is a stream of protobuf messages: one in each row, deflated.
values = sa.Table(
    "contactfold_values",
    metadata,
    sa.Column("job_id", sa.ForeignKey(jobs.c.id, ondelete="CASCADE"), primary_key=True),
    sa.Column("key", sa.String, primary_key=True),
    sa.Column("position", sa.Integer, primary_key=True),
    sa.Column("message", sa.LargeBinary, nullable=False),
)
gateways = sa.Table(
    "contactfold_gateways",
    metadata,
    sa.Column("id", sa.String, primary_key=True),
    sa.Column("last_seen", sa.Double, nullable=False),
)


class Database:
    """Opens, and if need be creates, the store at `url`; by default, a SQLite file."""

    def __init__(self, url: str | None) -> None:
        self.url = _parse(url)
        self.is_shared = self.url.get_backend_name() == "postgresql"
        self._engine = sa.create_engine(
            self.url,
            hide_parameters=True,
            pool_pre_ping=self.is_shared,
            max_overflow=15,
        )
        if not self.is_shared:
            self._lock = _sole_use(Path(str(self.url.database)))
            sa.event.listen(self._engine, "connect", _tune_sqlite)
        try:
            self._create()
        except sa.exc.DatabaseError as error:
            cause = " ".join(str(error.orig).split())
            raise UnavailableError(f"{self.url}: cannot be opened: {cause}") from error

    def close(self) -> None:
        """End the connections, and let another gateway have the file."""
        self._engine.dispose()
        if not self.is_shared:
            self._lock.release()

    @contextmanager
    def transaction(self) -> Iterator[sa.Connection]:
        """Commit the block, or raise `UnavailableError` if the database is away."""
        try:
            with self._engine.begin() as connection:
                yield connection
        except (
            sa.exc.OperationalError,
            sa.exc.InterfaceError,
            sa.exc.TimeoutError,
        ) as e:
            raise UnavailableError("the job database is away, or its disk full") from e

    def execute(self, statement: sa.Executable) -> list[sa.Row[Any]]:
        """Run one statement, and return any rows."""
        with self.transaction() as connection:
            result = connection.execute(statement)
            return list(result) if result.returns_rows else []

    def _create(self) -> None:
        with self._engine.begin() as connection:
            if self.is_shared:  # Gateways may start together.
                connection.execute(
                    sa.select(sa.func.pg_advisory_xact_lock(_SCHEMA_LOCK))
                )
            format_version.create(connection, checkfirst=True)
            version = connection.scalar(sa.select(format_version))
            if version is None:
                metadata.create_all(connection)
                connection.execute(
                    format_version.insert().values(version=FORMAT_VERSION)
                )
            elif version != FORMAT_VERSION:
                raise PreconditionError(
                    f"{self.url}: its format is version {version}, and this "
                    f"contactfold reads version {FORMAT_VERSION}; upgrade contactfold"
                )


def _parse(text: str | None) -> sa.URL:
    if text is None:
        return sa.URL.create("sqlite", database=str(home() / "jobs" / "jobs.sqlite"))
    problem = InputError("jobs-database: expected postgresql://... or sqlite:///FILE")
    try:
        url = sa.make_url(text)
    except sa.exc.ArgumentError, ValueError:
        raise problem from None  # Not quoted: it may hold a password.
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.drivername != "sqlite" or url.database in (None, "", ":memory:"):
        raise problem
    return url


def _sole_use(path: Path) -> Any:
    """Keep the file from other users, and from a second gateway."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(mode=0o600)
    lock = FileLock(f"{path}.lock", thread_local=False)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise PreconditionError(
            f"{path}: another gateway is using it; several need PostgreSQL"
        ) from None
    return lock


def _tune_sqlite(connection: Any, _: object) -> None:
    for pragma in (
        "busy_timeout = 30000",
        "auto_vacuum = FULL",
        "journal_mode = WAL",
        "synchronous = FULL",
        "foreign_keys = ON",
    ):
        connection.execute(f"PRAGMA {pragma}")
