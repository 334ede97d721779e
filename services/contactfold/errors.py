"""The exceptions that contactfold raises on purpose."""


class ContactfoldError(Exception):
    """A failure whose message is written for the user."""


class InputError(ContactfoldError, ValueError):
    """A file, sequence or option cannot be used; the message says where and why."""


class UnavailableError(ContactfoldError, ConnectionError):
    """Something that the work needs cannot be reached now; a later try may pass."""


class CancelledError(ContactfoldError):
    """The work was stopped on request."""
