"""What a server tells Prometheus. No label names a caller or a protein."""

from prometheus_client import Counter, Gauge, Histogram

_SECONDS = (0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 1800)

CALLS = Counter("contactfold_calls", "Calls that have ended.", ["method", "code"])
CALLS_IN_FLIGHT = Gauge("contactfold_calls_in_flight", "Open calls.", ["method"])
CALL_SECONDS = Histogram(
    "contactfold_call_seconds", "Time of a call.", ["method"], buckets=_SECONDS
)
STAGE_SECONDS = Histogram(
    "contactfold_stage_seconds", "Time spent computing.", ["stage"], buckets=_SECONDS
)
BACKLOG = Gauge(
    "contactfold_backlog", "This gateway's requests with no result yet.", ["stage"]
)
WORKERS = Gauge("contactfold_workers", "Those that this gateway knows.", ["stage"])
JOBS_ENDED = Counter("contactfold_jobs_ended", "Jobs ended by this gateway.", ["state"])
JOBS_UNFINISHED = Gauge(
    "contactfold_jobs_unfinished", "Jobs queued or running, in all."
)
