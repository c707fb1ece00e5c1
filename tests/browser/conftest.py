"""One Chromium for each worker; a new daemon, and so a new origin, for each test."""

import re

import pytest

from support.browser import Page, start_chromium


@pytest.fixture(scope="session")
def chromium():
    with start_chromium() as driver:
        yield driver


@pytest.fixture
def page(chromium, daemon):
    """Any console message fails the test, but for Chromium's own notes of the failed requests that
    the test names in `page.refusals`."""
    page = Page(chromium, daemon.url)
    page.refusals = []
    yield page
    page.run("try { localStorage.clear(); sessionStorage.clear() } catch {}")
    chromium.get("about:blank")
    expected = [re.compile(f"Failed to load resource: .*{cause}") for cause in page.refusals]
    assert not [line for line in page.complaints() if not any(e.search(line) for e in expected)]


@pytest.fixture
def downloads(page, tmp_path):
    folder = tmp_path / "downloads"
    page.devtools("Browser.setDownloadBehavior", behavior="allow", downloadPath=str(folder))
    return folder
