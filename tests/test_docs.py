"""The manual's examples run, on made-up files with the names that it uses."""

import inspect
import re
import shlex
from pathlib import Path

import pytest

import contactfold
from contactfold.pipeline.ensemble import Ensemble
from tests.samples import ROOT, doc_blocks

PAGES = [
    "usage.md",
    "search.md",
    "epcmap.md",
    "cmappro.md",
    "folding.md",
    "exports.md",
    "complexes.md",
    "mutations.md",
]


@pytest.mark.parametrize("page", PAGES)
def test_commands(manual_files, run, page):
    for line in "".join(doc_blocks(page, "sh")).splitlines():
        assert run(*shlex.split(line)[1:]).code == 0, line


def test_the_readmes_commands(manual_files, run):
    Path("protein.fasta").write_text(
        Path("query.fasta").read_text().replace("query", "protein")
    )
    Path("uniref90.fasta").symlink_to("proteins.fasta")
    Path("solved.pdb").symlink_to("native.pdb")
    for line in doc_blocks("../README.md", "sh")[1].splitlines():
        if "serve" not in line:
            assert run(*shlex.split(line, comments=True)[1:]).code == 0, line


def test_python(manual_files, capsys):
    for page in ("python.md", *PAGES[1:]):
        exec("\n".join(doc_blocks(page, "python")), {})
    assert "absent.a3m: No such file" in capsys.readouterr().out


def test_links_lead_to_files():
    for page in (ROOT / "README.md", *(ROOT / "docs").glob("*.md")):
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


def test_editors_can_show_every_signature():
    public = [getattr(contactfold, name) for name in contactfold.__all__]
    methods = [
        method
        for kind in [*filter(inspect.isclass, public), Ensemble]
        for _, method in inspect.getmembers(kind, inspect.isfunction)
    ]
    signatures = {
        one: inspect.signature(one)
        for one in [*filter(inspect.isfunction, public), *methods]
    }
    assert "server" in signatures[contactfold.predict].parameters
