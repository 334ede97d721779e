import pytest
import trustme
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub

from contactfold import Client, Credentials, InputError, UnavailableError
from contactfold.errors import AuthenticationError, NotFoundError
from contactfold.rpc.addresses import Address
from contactfold.rpc.security import ServerSecurity, read_tokens
from tests.serving.steered import HELD

TOKENS = {name: f"{name}-0123456789abcdef" for name in ("lab", "pipeline", "gateway")}


@pytest.fixture
def keys(tmp_path):
    """A folder of tokens, an authority, and PEM files that each hold a key too."""
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    names = {"server": "127.0.0.1", "lab": "lab.test", "pipeline": "pipeline.test"}
    for file, name in names.items():
        both = authority.issue_cert(name).private_key_and_cert_chain_pem
        both.write_to_path(tmp_path / f"{file}.pem")
    stranger = trustme.CA().issue_cert("lab.test").private_key_and_cert_chain_pem
    stranger.write_to_path(tmp_path / "stranger.pem")
    (tmp_path / "tokens").write_text("".join(f"{n} {t}\r\n" for n, t in TOKENS.items()))
    return tmp_path


def tls(keys):
    return f"--tls-cert={keys}/server.pem", f"--tls-key={keys}/server.pem"


def assert_jobs_are_private(owner, other, family):
    job = owner.submit(family, method="mi", idempotency_key="same")
    assert owner.result(job.id).depth == 300
    assert not list(other.jobs())
    for method in (other.job, other.wait, other.result, other.cancel, other.delete):
        with pytest.raises(NotFoundError):
            method(job.id)
    assert other.submit(family, method="mi", idempotency_key="same").id != job.id
    assert [one.id for one in owner.jobs()] == [job.id]


def test_tokens_over_tls_from_client_to_worker(servers, keys, family):
    secured = (*tls(keys), f"--tokens={keys}/tokens")
    worker = servers.start("coevolution", *secured)
    gateway = servers.start(
        *(
            "gateway",
            *secured,
            f"--coevolution={worker.address}",
            "--job-concurrency=1",
        ),
        CONTACTFOLD_TOKEN=TOKENS["gateway"],
        CONTACTFOLD_CA=str(keys / "ca.pem"),
    )

    def client(token, ca=keys / "ca.pem"):
        return Client(gateway.address, Credentials(token, ca), retry_seconds=0)

    lab, pipeline = client(TOKENS["lab"]), client(TOKENS["pipeline"])
    assert_jobs_are_private(lab, pipeline, family)
    for token in (None, TOKENS["lab"] + "x"):
        with pytest.raises(AuthenticationError):
            client(token).predict(family, method="mi")
    with pytest.raises(UnavailableError):
        client(TOKENS["lab"], ca=None).job("plaintext")

    # One caller's stuck backlog does not stand before another's job.
    backlog = [pipeline.submit(family, method="mi", seed=HELD + k) for k in range(5)]
    worker.wait_for("held")
    assert lab.wait(lab.submit(family, method="mi").id).state == "succeeded"
    assert pipeline.job(backlog[-1].id).state == "queued"

    probes = HealthStub(servers.channel(gateway.wait_for("ready")["health"]))
    assert probes.Check(HealthCheckRequest()).status == HealthCheckResponse.SERVING
    assert "0123456789abcdef" not in gateway.log.read_text() + worker.log.read_text()


def test_client_certificates_name_the_caller(servers, keys, family):
    server = servers.start(
        "gateway", "coevolution", *tls(keys), f"--client-ca={keys}/ca.pem"
    )

    def client(name):
        pem = name and keys / f"{name}.pem"
        credentials = Credentials(ca=keys / "ca.pem", certificate=pem, key=pem)
        return Client(server.address, credentials, retry_seconds=0)

    assert_jobs_are_private(client("lab"), client("pipeline"), family)
    for name in (None, "stranger"):
        with pytest.raises(UnavailableError):
            client(name).job("any")


@pytest.mark.parametrize("host", ["0.0.0.0", "[::]", "192.0.2.1", "localhost.example"])
def test_other_addresses_need_tls_and_names(keys, host):
    """Only the decision is checked: nothing is bound, and nothing is called."""
    address, pem = Address.parse("listen", f"{host}:1"), keys / "server.pem"
    callers = read_tokens(keys / "tokens")
    for security in (
        ServerSecurity(),
        ServerSecurity(pem, pem),
        ServerSecurity(callers=callers),
    ):
        with pytest.raises(InputError, match="--insecure"):
            security.credentials(address)
    assert ServerSecurity(pem, pem, callers=callers).credentials(address)
    assert ServerSecurity(insecure=True).credentials(address) is None
    assert Credentials().for_channel(address)
    assert Credentials(insecure=True).for_channel(address) is None


@pytest.mark.parametrize("text", [":1", "localhost:1", "127.0.0.1:1", "[::1]:1"])
def test_loopback_needs_nothing(text):
    assert ServerSecurity().credentials(Address.parse("listen", text)) is None


@pytest.mark.parametrize(
    "content", ["", "lab short", TOKENS["lab"], f"a {TOKENS['lab']}\n" * 2]
)
def test_a_bad_token_file_is_refused_without_quoting_it(tmp_path, content):
    (tmp_path / "tokens").write_text(content)
    with pytest.raises(InputError) as raised:
        read_tokens(tmp_path / "tokens")
    assert "0123456789abcdef" not in str(raised.value)


def test_a_key_of_another_certificate_is_refused(keys):
    security = ServerSecurity(keys / "server.pem", keys / "lab.pem")
    with pytest.raises(InputError, match="its unencrypted key"):
        security.credentials(Address("127.0.0.1", 0))
