import re
import shlex

import pytest
from support import ROOT, run, table

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), anchor


def test_the_tutorial_runs_as_written(standard, tmp_path):
    (tmp_path / "docs").symlink_to(ROOT / "docs")
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / "tutorial.md").read_text(), re.DOTALL)
    commands = [shlex.split(block.replace("\\\n", ""))[1:] for block in blocks]
    text, _, scanned = (run(*command, cwd=tmp_path).stdout for command in commands)
    assert "ubiquitin: 76 residues, 6 turns" in text
    assert table(scanned)[0]["variant"] == "E64G"
    assert {path.name for path in tmp_path.glob("*.png")} == {"ubiquitin.png", "map.png"}
