"""The one mapping between our exceptions and gRPC's status codes."""

import re

import grpc
from google.rpc import error_details_pb2, status_pb2
from grpc import StatusCode
from grpc_status import rpc_status

from contactfold import errors

# Subclasses come before their bases.
_CODES: dict[type[errors.ContactfoldError], StatusCode] = {
    errors.NotFoundError: StatusCode.NOT_FOUND,
    errors.ConflictError: StatusCode.ALREADY_EXISTS,
    errors.InputError: StatusCode.INVALID_ARGUMENT,
    errors.PreconditionError: StatusCode.FAILED_PRECONDITION,
    errors.AuthenticationError: StatusCode.UNAUTHENTICATED,
    errors.BusyError: StatusCode.RESOURCE_EXHAUSTED,
    errors.UnavailableError: StatusCode.UNAVAILABLE,
    errors.CancelledError: StatusCode.CANCELLED,
    errors.ContactfoldError: StatusCode.INTERNAL,
}
_ERRORS = {code: kind for kind, code in _CODES.items()}
# Our own cancellations never come this way: the server was stopped in mid-call.
_ERRORS[StatusCode.CANCELLED] = errors.UnavailableError
_FIELD = re.compile(r"[a-z_.]+(?=[:,])")
# Statuses travel as metadata, of which clients accept 8 KiB.
_MAX_MESSAGE_CHARACTERS = 400


def public_message(error: Exception) -> str:
    """Return what a caller may be told. Other errors' text may hold anything."""
    if isinstance(error, errors.ContactfoldError):
        return str(error)[:_MAX_MESSAGE_CHARACTERS]
    return f"the server failed ({type(error).__name__}); its log says where"


def to_status(error: Exception) -> grpc.Status:
    """Describe a failure, with the field at fault as a typed detail."""
    kinds = (code for kind, code in _CODES.items() if isinstance(error, kind))
    code, message = next(kinds, StatusCode.INTERNAL), public_message(error)
    status = status_pb2.Status(code=code.value[0], message=message)
    if code is StatusCode.INVALID_ARGUMENT and (field := _FIELD.match(message)):
        detail = error_details_pb2.BadRequest()
        detail.field_violations.add(field=field[0], description=message)
        status.details.add().Pack(detail)
    return rpc_status.to_status(status)


def from_rpc_error(error: grpc.RpcError, address: str) -> errors.ContactfoldError:
    """Turn a failed call back into the exception that the server raised."""
    kind = _ERRORS.get(error.code(), errors.ContactfoldError)
    message = error.details() or error.code().name
    is_ours = issubclass(kind, errors.InputError | errors.PreconditionError)
    return kind(message if is_ours else f"{address}: {message}")
