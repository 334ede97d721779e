"""Who may call a server, and how a client proves who it is."""

import hashlib
import os
import re
import ssl
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import grpc

from contactfold.errors import AuthenticationError, InputError
from contactfold.files import fingerprint
from contactfold.formats.source import Source
from contactfold.rpc.addresses import Address

_TOKEN = re.compile(r"[!-~]{16,512}")
_TOKEN_LINE = re.compile(rf"([A-Za-z0-9_.@-]{{1,64}})\s+({_TOKEN.pattern})")


@dataclass(frozen=True)
class ServerSecurity:
    """A server's certificate and its callers.

    Attributes:
        callers: Each token's name, by the token's SHA-256: a look-up's time then
            tells nothing of any token.
        client_ca: If given, callers need a certificate that it signed.
        insecure: The operator's consent to serve a network without protection.
    """

    certificate: Path | None = None
    key: Path | None = None
    client_ca: Path | None = None
    callers: Mapping[bytes, str] = field(default_factory=dict, repr=False)
    insecure: bool = False

    def credentials(self, address: Address) -> grpc.ServerCredentials | None:
        """Return TLS credentials, or None for plaintext where that is allowed."""
        is_protected = self.certificate and (self.callers or self.client_ca)
        if not (address.is_loopback or is_protected or self.insecure):
            raise InputError(
                f"listen: {address} is open to other machines, so it needs --tls-cert "
                "and --tls-key, with --tokens or --client-ca; or else --insecure"
            )
        if not (self.certificate or self.key or self.client_ca):
            return None
        read = self._stamps()

        def renewed() -> Any:
            """Asked at each new connection. None, as in mid-change, keeps the old."""
            nonlocal read
            with suppress(InputError):
                if (now := self._stamps()) != read:
                    certificates, read = self._certificates(), now
                    return certificates
            return None

        return grpc.dynamic_ssl_server_credentials(
            self._certificates(), renewed, self.client_ca is not None
        )

    def _certificates(self) -> grpc.ServerCertificateConfiguration:
        return grpc.ssl_server_certificate_configuration(
            [_key_pair(self.certificate, self.key)], _authority(self.client_ca)
        )

    def _stamps(self) -> list[object]:
        paths = filter(None, (self.certificate, self.key, self.client_ca))
        return [fingerprint(path) for path in paths if path.exists()]

    def identify(self, authorization: str, context: grpc.ServicerContext) -> str:
        """Name the caller: by its token if tokens are in use, else by certificate."""
        if self.callers:
            scheme, _, token = authorization.partition(" ")
            name = self.callers.get(_digest(token.strip()))
            if scheme.lower() != "bearer" or name is None:
                raise AuthenticationError("a valid token is needed (CONTACTFOLD_TOKEN)")
            return f"token:{name}"
        if self.client_ca:
            names = sorted(context.peer_identities() or ())
            if not names:
                raise AuthenticationError("the client's certificate names no one")
            return f"certificate:{names[0].decode(errors='replace')}"
        return ""


def read_tokens(path: Path) -> dict[bytes, str]:
    """Read lines of `NAME TOKEN`. A name may have two tokens while one is replaced."""
    return {_digest(token): name for token, name in _named_tokens(path).items()}


def _named_tokens(path: str | Path) -> dict[str, str]:
    source, callers = Source.open(path), {}
    for number, line in source.lines():
        if line.startswith("#"):
            continue
        if not (found := _TOKEN_LINE.fullmatch(line)):
            cause = "expected a name, a space, and a token of 16 or more characters"
            raise source.error(number, cause)
        if found[2] in callers:
            raise source.error(number, "this token is already listed")
        callers[found[2]] = found[1]
    if not callers:
        raise source.error(None, "it holds no token")
    return callers


@dataclass(frozen=True)
class Credentials:
    """What a client shows, and whom it trusts.

    Attributes:
        token: A bearer token.
        ca: The authority that signed the server's certificate, if not a public one.
        certificate: The client's own, with `key`, if the server asks for one.
        insecure: Consent to speak plaintext to another machine.
    """

    token: str | None = field(default=None, repr=False)
    ca: str | Path | None = None
    certificate: str | Path | None = None
    key: str | Path | None = None
    insecure: bool = False

    @classmethod
    def from_environment(cls) -> Credentials:
        """Read the variables that begin with `CONTACTFOLD_`, as the manual lists."""
        token, file, ca, certificate, key, insecure = (
            os.environ.get(f"CONTACTFOLD_{name}", "").strip() or None
            for name in ("TOKEN", "TOKEN_FILE", "CA", "CERT", "KEY", "INSECURE")
        )
        if file and not token:
            token = next(iter(_named_tokens(file)))
        return cls(token, ca, certificate, key, insecure == "1")

    def metadata(self) -> list[tuple[str, str]]:
        """Return the headers of every call."""
        if self.token and not _TOKEN.fullmatch(self.token):
            raise InputError("token: expected 16 to 512 ASCII characters, no spaces")
        return [("authorization", f"Bearer {self.token}")] if self.token else []

    def for_channel(self, address: Address) -> grpc.ChannelCredentials | None:
        """Return TLS credentials, or None for plaintext where that is allowed."""
        has_identity = self.certificate or self.key
        if not (self.ca or has_identity) and (address.is_loopback or self.insecure):
            return None
        pair = _key_pair(self.certificate, self.key) if has_identity else (None, None)
        return grpc.ssl_channel_credentials(_authority(self.ca), *pair)


def _digest(token: str) -> bytes:
    return hashlib.sha256(token.encode()).digest()


def _key_pair(
    certificate: str | Path | None, key: str | Path | None
) -> tuple[bytes, bytes]:
    """Read a key and its certificate, since gRPC would not say what is wrong."""
    if not (certificate and key):
        raise InputError("TLS needs both a certificate and its key")
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, "")
    except OSError as error:
        cause = f"not a PEM certificate and its unencrypted key ({error.strerror})"
        raise InputError(f"{certificate}, {key}: {cause}") from error
    return Path(key).read_bytes(), Path(certificate).read_bytes()


def _authority(path: str | Path | None) -> bytes | None:
    if path is None:
        return None
    try:
        ssl.create_default_context(cafile=path)
    except OSError as error:
        raise InputError(f"{path}: not a PEM certificate ({error.strerror})") from error
    return Path(path).read_bytes()
