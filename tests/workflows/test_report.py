"""The page, in Chromium."""

import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

import contactfold
from contactfold.protein.local import HELIX, STRAND
from contactfold.protein.secondary import states_of_distogram, states_of_model
from tests.samples import UBIQUITIN, pdb_text, require


@pytest.fixture(scope="module")
def browser():
    chromium = require(shutil.which("chromium"), "Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def show(browser, tmp_path):
    """Open a report with no network. It must ask for nothing, and raise no error."""
    page, faults = (
        browser.new_page(viewport={"width": 1280, "height": 1200}, offline=True),
        [],
    )
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda line: line.type == "error" and faults.append(line.text))
    page.on(
        "request", lambda one: one.is_navigation_request() or faults.append(one.url)
    )

    def show(prediction):
        (path := tmp_path / "report.html").write_text(prediction.html(), "utf-8")
        page.goto(path.as_uri())
        page.wait_for_selector("th")
        return page

    yield show
    page.close()
    assert not faults


@pytest.fixture(scope="module")
def folded(tmp_path_factory):
    """Its native is its own model, with the second half moved away."""
    folder = tmp_path_factory.mktemp("folded")
    atoms = contactfold.fold(f">u\n{UBIQUITIN}", models=1, output=folder).best_model
    atoms[38:] += 50
    (folder / "native.pdb").write_text(pdb_text(UBIQUITIN, atoms))
    return contactfold.load(folder / "u", native=folder / "native.pdb")


def point_at(page, i, j, length=76):
    box = page.locator("#map").bounding_box()
    x, y = (
        (start + 640 * (k - 0.5) / length) * box["width"] / 700
        for start, k in ((52, j), (96, i))
    )
    page.mouse.move(box["x"] + x, box["y"] + y)


def test_hovering_tells_the_score_and_the_truth(show, folded):
    page = show(folded)
    for is_true in (True, False):
        pair = next(one for one in folded.top() if (one.i < 38 < one.j - 1) != is_true)
        point_at(page, pair.i, pair.j)
        names = f"{pair.residue_i}{pair.i} – {pair.residue_j}{pair.j}"
        told = f"{names} · score {pair.score:.4g} · {str(is_true).lower()}"
        expect(page.locator("#readout")).to_contain_text(told)
    point_at(page, 28, 28)
    expect(page.locator("#readout")).to_have_text("A28 · helix · depth 1")
    expect(page.locator("#trust")).to_contain_text("estimated TM-score")


def test_zooming_shows_the_middle_and_comes_back(show, folded):
    page = show(folded)
    for button, corner in ("#zoom-in", "S20"), ("#zoom-reset", "M1"):
        page.click(button)
        point_at(page, 1, 1)
        expect(page.locator("#readout")).to_contain_text(f"{corner} ·")
    point_at(page, 76, 76)
    page.mouse.wheel(0, -100)
    point_at(page, 1, 1)
    expect(page.locator("#readout")).to_contain_text("E16 ·")


def test_the_table_sorts_and_filters(show, folded):
    page, apart = show(folded), [one.separation for one in folded.top()]
    first = page.locator("tbody tr").first.locator("td").nth(3)
    for expected in (min(apart), max(apart)):
        page.get_by_role("button", name="apart").click()
        expect(first).to_have_text(str(expected))
    page.select_option("#range", "short")
    expect(page.locator("tbody tr")).to_have_count(sum(one < 12 for one in apart))


def test_the_model_and_the_map_follow_one_another(show, folded):
    page, best = show(folded), folded.top(1)[0]
    page.locator("tbody tr").first.click()
    names = [f"{best.residue_i}{best.i}", f"{best.residue_j}{best.j}"]
    expect(page.locator("#overlay text")).to_have_text(names)
    spot = page.locator("#overlay circle").first.bounding_box()
    page.mouse.click(spot["x"] + spot["width"] / 2, spot["y"] + spot["height"] / 2)
    expect(page.locator("#readout")).to_have_text(
        re.compile(f"^{names[0]} · [a-z]+ · depth")
    )


def test_a_users_text_stays_text(show, partners):
    result = contactfold.predict(msa=partners, method="mi")
    result.name = "</script><b>{{ 1 + 1 }}"
    result.warnings = [result.name]
    page = show(result)
    expect(page.locator("h1")).to_have_text(result.name)
    expect(page.locator("b")).to_have_count(0)
    expect(page.locator("#trust")).to_contain_text("299 paired sequences")
    page.select_option("#range", "between chains")
    expect(page.locator("tbody tr").first).to_contain_text("B/")


def test_one_residue_has_a_page_too(show):
    page = show(contactfold.predict(">one\nM", model="small"))
    expect(page.locator("#trust")).to_contain_text("Not judged")


def test_ubiquitins_helix_and_hairpin_are_seen(folded):
    for states in (
        states_of_distogram(folded.distogram),
        states_of_model(folded.best_model),
    ):
        assert set(states[23:32]) == {HELIX}
        assert set(states[[2, 3, 4, 12, 13, 14]]) == {STRAND}
