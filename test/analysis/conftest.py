import shutil

import pytest

import poise
from support.recordings import record, ticks_of

DRIVE = {
    "duration": 4,
    "start": {"pitch": 0.05},
    "goals": [{"time": 1, "forward": 0.4, "turn": 0.5}, {"time": 3}],
}


@pytest.fixture(scope="session")
def car():
    return poise.load("balance_car")


@pytest.fixture(scope="session")
def ticks(car):
    """A healthy run of 4 s. Tests must not change it."""
    return ticks_of(car, DRIVE)


@pytest.fixture(scope="session")
def recorded(tmp_path_factory, car, ticks):
    return record(tmp_path_factory.mktemp("bags") / "run", car, ticks)


@pytest.fixture
def bag(recorded, tmp_path):
    """That run's bag, to do anything with."""
    return shutil.copytree(recorded, tmp_path / "run")


@pytest.fixture(scope="session")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("needs Chromium on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=["--enable-unsafe-swiftshader"])


@pytest.fixture
def page(browser):
    """A browser tab that must raise no error, and must ask no other computer for anything."""
    page, problems = browser.new_page(viewport={"width": 1000, "height": 800}), []
    page.set_default_timeout(60_000)
    page.on("pageerror", lambda error: problems.append(error))
    local = ("file:", "data:", "blob:", "http://127.0.0.1:")
    page.route(
        lambda url: not url.startswith(local),
        lambda route: (problems.append(route.request.url), route.abort()),
    )
    yield page
    page.close()
    assert not problems
