"""A server's log: one JSON object a line, with no sequence or token in it."""

import json
import logging
import traceback
from datetime import UTC, datetime
from pathlib import PurePath

from contactfold.rpc.calls import current_call


class JsonFormatter(logging.Formatter):
    """Adds the request's id, and the `fields` passed as extra."""

    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(),
            "level": record.levelname,
            "message": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        if call := current_call():
            entry |= {"request_id": call.request_id, "caller": call.caller}
        if record.exc_info and record.exc_info[0]:
            # Its place and not its text, which may quote the request.
            entry["exception"] = record.exc_info[0].__name__
            entry["stack"] = [
                f"{PurePath(frame.filename).name}:{frame.lineno} {frame.name}"
                for frame in traceback.extract_tb(record.exc_info[2])
            ]
        return json.dumps(entry)


def log_as_json() -> None:
    """Send our reports, and other libraries' warnings, to standard error."""
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    logging.getLogger("contactfold").setLevel(logging.INFO)
    # DBOS adds a handler of its own unless it finds one.
    logging.getLogger("dbos").addHandler(handler)
    logging.getLogger("dbos").propagate = False
