"""The manual's examples run, on made-up files with the names that it uses."""

import re
import shlex

import pytest

from tests.samples import ROOT, doc_blocks

PAGES = ["usage.md", "search.md", "epcmap.md", "cmappro.md", "folding.md"]


@pytest.mark.parametrize("page", PAGES)
def test_commands(manual_files, run, page):
    for line in "".join(doc_blocks(page, "sh")).splitlines():
        assert run(*shlex.split(line)[1:]).code == 0, line


def test_python(manual_files, capsys):
    for block in (block for page in PAGES for block in doc_blocks(page, "python")):
        exec(block, {})
    assert "absent.a3m: No such file" in capsys.readouterr().out


def test_links_lead_to_files():
    for page in (ROOT / "README.md", *(ROOT / "docs").glob("*.md")):
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
