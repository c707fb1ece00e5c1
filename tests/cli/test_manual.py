"""The manual holds together, and is of this version."""

import re

from support.daemon import ROOT, sonde
from support.manual import broken_links, links

PAGES = [ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_every_link_and_anchor_resolves():
    assert broken_links([ROOT / "README.md", *PAGES]) == []


def test_the_readme_leads_to_every_page():
    assert set(PAGES) <= {target for target, _ in links(ROOT / "README.md")}


def test_the_version_is_the_same_everywhere(daemon):
    version = sonde("--version").stdout.split()[1]
    assert daemon.get("/openapi.json")["info"]["version"] == version
    date = re.search(rf"(?m)^## {version} \((.*)\)$", (ROOT / "CHANGELOG.md").read_text())[1]
    assert f'.TH SONDE 1 {date} "sonde {version}"' in (ROOT / "docs/sonde.1.in").read_text()
