"""The manual's examples run, on made-up files with the names that it uses."""

import re
import shlex

from tests.samples import ROOT, doc_blocks


def test_commands(manual_files, run):
    for line in "".join(doc_blocks("usage.md", "sh")).splitlines():
        assert run(*shlex.split(line)[1:]).code == 0, line


def test_python(manual_files, capsys):
    for block in doc_blocks("usage.md", "python"):
        exec(block, {})
    assert "absent.a3m: No such file" in capsys.readouterr().out


def test_links_lead_to_files():
    for page in (ROOT / "README.md", *(ROOT / "docs").glob("*.md")):
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
