"""The exceptions that contactfold raises on purpose."""


class ContactfoldError(Exception):
    """A failure whose message is written for the user."""


class InputError(ContactfoldError, ValueError):
    """A file, sequence or option cannot be used; the message says where and why."""


class NotFoundError(InputError):
    """The caller has no job with that id."""


class ConflictError(InputError):
    """An idempotency key was used before, for another request."""


class PreconditionError(ContactfoldError):
    """The request is sound, but the job or server is in no state to meet it."""


class AuthenticationError(ContactfoldError, PermissionError):
    """The server does not know the caller."""


class UnavailableError(ContactfoldError, ConnectionError):
    """Something that the work needs cannot be reached now; a later try may pass."""


class BusyError(UnavailableError):
    """The server has no room for the request now."""


class CancelledError(ContactfoldError):
    """The work was stopped on request."""


def describe(error: BaseException) -> str:
    """Put any failure in one line."""
    if isinstance(error, ContactfoldError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return ": ".join(str(part) for part in (error.filename, error.strerror) if part)
    # Torch has no exception of its own for this on a CPU.
    if isinstance(error, MemoryError) or "can't allocate memory" in str(error):
        return "out of memory"
    return f"{type(error).__name__}: {error} (CONTACTFOLD_DEBUG=1 shows where)"
