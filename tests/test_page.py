"""The HTML report, in a real browser."""

import shutil
from types import SimpleNamespace

import pytest
from backbones import hairpin, write_pdb
from playwright.sync_api import expect, sync_playwright
from support import UBIQUITIN, random_protein, require_program, run

from mufold_betaturn import __version__

HOSTILE = (
    "</script><script>window.hacked=1</script> <!-- <img src=x onerror='window.hacked=1'> $data"
)


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    require_program("chromium")
    folder = tmp_path_factory.mktemp("page")
    text = f">ubiquitin human\n{UBIQUITIN}\n>{HOSTILE}\nHHMKVTPDGTVE*MK\n"
    text += "".join(f">p{n} made up\n{random_protein(60, n)}\n" for n in range(498))
    (folder / "in.fasta").write_text(text)
    options = ("--model", "lite", "--structure", write_pdb(folder / "x.pdb", hairpin()))
    run("report", folder / "in.fasta", *options, "-o", folder / "report.html")
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        yield SimpleNamespace(folder=folder, browser=browser)


@pytest.fixture
def page(report):
    page, trouble = report.browser.new_page(offline=True), []
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
    page.on("request", lambda r: r.url.startswith(("file:", "blob:")) or trouble.append(r.url))
    page.goto((report.folder / "report.html").as_uri())
    yield page
    assert (trouble, page.evaluate("window.hacked")) == ([], None)
    page.close()


def shown_range(page):
    return page.evaluate("document.getElementById('track').layout.xaxis.range")


def test_the_list_can_be_searched_and_a_header_stays_text(page):
    expect(page.locator("#about")).to_contain_text(f"{__version__}, model lite")
    expect(page.locator("#count")).to_have_text("500 of 500 proteins")
    page.fill("#search", "ONERROR img")
    page.locator("#proteins button:visible").click()
    expect(page.locator("#name")).to_have_text(HOSTILE.split()[0])
    expect(page.locator("#description")).to_contain_text(HOSTILE.partition(" ")[2])
    expect(page.locator("#description")).to_contain_text("observed in x_A")
    expect(page.locator("#track")).to_contain_text("Observed")
    expect(page.locator("tbody tr", has_text="TPDG").locator("td").last).to_have_text("I")


def test_the_table_sorts_and_the_download_is_what_predict_writes(page, report, lite):
    turns = lite.predict(UBIQUITIN).turns
    starts = page.locator("tbody td:first-child")
    expect(starts).to_have_text([str(turn.start) for turn in turns])
    for _ in range(2):
        page.get_by_role("button", name="p(turn)").click()
    surest = sorted(turns, key=lambda turn: -round(turn.p_turn, 3))
    expect(starts).to_have_text([str(turn.start) for turn in surest])
    with page.expect_download() as download:
        page.click("#download")
    expected = run("predict", report.folder / "in.fasta", "--model", "lite", "--level", "turn")
    assert download.value.path().read_text() == expected.stdout


def test_the_track_zooms_and_shows_values_on_hover(page, lite):
    box = page.locator("#track .nsewdrag").first.bounding_box()
    p = float(lite.predict(UBIQUITIN).residues.p_turn[45])
    x, y = box["x"] + box["width"] * 45.5 / 76, box["y"] + box["height"] * (1 - p / 1.03)
    page.mouse.move(x, y)
    expect(page.locator("#track .hoverlayer")).to_contain_text(f"A46: in a turn {p:.3f}")
    page.mouse.down()
    page.mouse.move(x + box["width"] * 10 / 76, y, steps=5)
    page.mouse.up()
    page.wait_for_timeout(500)  # Or the next click would count as this one's second.
    assert shown_range(page) == pytest.approx([46, 56], abs=0.2)
    page.mouse.dblclick(x, y)
    assert shown_range(page) == [0.5, 76.5]
