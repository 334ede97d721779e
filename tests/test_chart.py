"""What the chart renders. `make cluster-test` runs it."""

import shutil
import subprocess
import tomllib
from base64 import b64decode

import pytest
import yaml
from cryptography import x509
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from typer.main import get_command

from contactfold.cli.main import app
from contactfold.options import STAGE_SERVICES
from tests.samples import ROOT, require

CHART = ROOT / "k8s/contactfold"
SERVICES = {"gateway", *STAGE_SERVICES}
GPU, SPOT = (f"--values={CHART}/values-{pool}.yaml" for pool in ("gpu", "spot"))
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())


def helm(*arguments):
    command = [require(shutil.which("helm"), "helm"), *arguments, CHART]
    return subprocess.run(
        [*command, "--namespace=lab", "--set=image.prefix=images.test"],
        capture_output=True,
        text=True,
    )


def rendered(*options, release="contactfold"):
    """Return each object by its kind, and then by its name after the release's."""
    options = (one if one.startswith("--") else f"--set={one}" for one in options)
    ran = helm("template", *options, release)
    assert ran.returncode == 0, ran.stderr
    kinds = {}
    for one in filter(None, yaml.safe_load_all(ran.stdout)):
        name = one["metadata"]["name"].removeprefix("contactfold-")
        kinds.setdefault(one["kind"], {})[name] = one
    return kinds


def pods(kinds):
    workloads = kinds["Deployment"] | kinds.get("StatefulSet", {})
    return {name: one["spec"]["template"]["spec"] for name, one in workloads.items()}


@pytest.mark.parametrize("options", [[], [GPU, SPOT]])
def test_it_lints(options):
    assert helm("lint", "--strict", *options).returncode == 0


def test_every_pod_is_restricted_and_runs_a_command_that_parses():
    kinds = rendered(
        GPU,
        "jobs.retentionDays=7",
        "databases[0].name=a",
        "databases[0].url=https://msa.test",
    )
    assert set(pods(kinds)) == set(kinds["PodDisruptionBudget"]) == SERVICES
    serve = get_command(app).commands["serve"]
    for name, pod in pods(kinds).items():
        [container] = pod["containers"]
        assert pod["securityContext"]["runAsNonRoot"]
        assert pod["automountServiceAccountToken"] == (name == "gateway")
        assert container["securityContext"]["readOnlyRootFilesystem"]
        arguments = [one.replace("$(CORES)", "1") for one in container["args"][1:]]
        options = serve.make_context("serve", arguments).params
        assert options["tls_cert"]
        assert options["tokens"].name == ("callers" if name == "gateway" else "workers")
        assert not options["insecure"]


def test_each_certificate_names_its_own_service_alone():
    secrets = rendered("security.gatewayNames={fold.test,192.0.2.1}")["Secret"]

    def certificate(name):
        return x509.load_pem_x509_certificate(
            b64decode(secrets[name]["data"]["tls.crt"])
        )

    for service in SERVICES:
        own = certificate(f"{service}-tls")
        own.verify_directly_issued_by(certificate("authority"))
        listed = own.extensions.get_extension_for_class(x509.SubjectAlternativeName)
        names = {str(one.value) for one in listed.value}
        host = f"contactfold-{service}.lab.svc"
        if service == "gateway":
            assert names > {host, "fold.test", "192.0.2.1"}
        else:
            assert names == {host}


def test_supplied_secrets_make_every_rendering_the_same():
    supplied = "security.tokenSecret=mine", "security.tlsSecret=ours"
    assert "Secret" not in rendered(*supplied)
    assert rendered(*supplied) == rendered(*supplied)


def test_one_gateway_has_a_volume_and_several_share_postgres():
    assert rendered()["StatefulSet"]["gateway"]["spec"]["volumeClaimTemplates"]
    kinds = rendered("jobs.postgresSecret=jobs")
    assert "StatefulSet" not in kinds
    assert set(kinds["HorizontalPodAutoscaler"]) == SERVICES
    assert not any("replicas" in one["spec"] for one in kinds["Deployment"].values())


def test_pools():
    kinds = rendered(GPU, SPOT)
    for name, pod in pods(kinds).items():
        [container], on_gpu = (
            pod["containers"],
            name in ("coevolution", "classification"),
        )
        assert ("nvidia.com/gpu" in container["resources"]["limits"]) == on_gpu
        assert ("-cuda:" in container["image"]) == on_gpu
        assert ("tolerations" in pod) == (on_gpu or name == "decoys")
        if name != "gateway":
            [metric] = kinds["HorizontalPodAutoscaler"][name]["spec"]["metrics"]
            assert metric["type"] == ("Pods" if on_gpu else "Resource")


def test_zero_stays_zero():
    scaling = "services.decoys.autoscaling"
    kinds = rendered(
        f"{scaling}.metric=keda,{scaling}.minReplicas=0,{scaling}.prometheus=http://p",
        "services.alignment.replicas=0,services.alignment.autoscaling.metric=none",
    )
    assert kinds["ScaledObject"]["decoys"]["spec"]["minReplicaCount"] == 0
    assert "decoys" not in kinds["HorizontalPodAutoscaler"]
    assert kinds["Deployment"]["alignment"]["spec"]["replicas"] == 0


def test_only_the_gateway_may_call_a_worker_and_few_may_call_out():
    policies = rendered("models.source=volume,models.claim=esm")["NetworkPolicy"]
    for service in STAGE_SERVICES:
        policy = policies[service]["spec"]
        [peer] = policy["ingress"][0]["from"]
        assert peer["podSelector"] == policies["gateway"]["spec"]["podSelector"]
        assert (policy["policyTypes"], policy.get("egress")) == (
            ["Ingress", "Egress"],
            None,
        )


def test_long_release_names_fit_and_differ():
    first, second = (rendered(release="a" * 50 + end)["Service"] for end in "bc")
    assert max(map(len, first)) <= 63
    assert first.keys().isdisjoint(second)


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("services.gateway.replicas=2", "need jobs.postgresSecret"),
        ("services.decoys.gpus=1", "only coevolution and classification"),
        ("services.decoys.autoscaling.minReplicas=0", "come back from 0"),
        ("services.refinement.autoscaling.metric=backlog", "only decoys"),
        ("models.source=volume", "models.claim"),
        ("services.decoy.replicas=2", "decoy"),
        ("gatewayService.port=99999", "port"),
    ],
)
def test_values_that_cannot_work_are_refused(value, cause):
    assert cause in helm("template", f"--set={value}", "any").stderr


def test_images_install_locked_packages_of_this_version():
    def names(requirements):
        return {
            canonicalize_name(Requirement(one).name)
            for one in requirements
            if isinstance(one, str)
        }

    project, groups = PROJECT["project"], PROJECT["dependency-groups"]
    known = names(project["dependencies"] + project["optional-dependencies"]["relax"])
    assert known <= names((ROOT / "constraints.txt").read_text().split())
    assert set(groups) > SERVICES
    assert all(names(group) <= known for group in groups.values())
    chart = yaml.safe_load((CHART / "Chart.yaml").read_text())
    assert chart["appVersion"] == project["version"]
