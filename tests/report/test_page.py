import shutil

import pytest

from ablate import report

NAME = "<img src=x onerror=alert(1)>" + "long" * 12


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a study's page, which must ask for no other file."""

    def page_of(study, width):
        report.write(study, tmp_path)
        page, requests = browser.new_page(viewport={"width": width, "height": 800}), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((tmp_path / "report.html").as_uri())
        assert requests == [page.url]
        return page

    return page_of


@pytest.mark.parametrize("width", [1280, 360])
def test_the_page_opens_with_the_answer_and_fits_the_window(study, visit, width):
    page = visit(study, width)
    assert page.get_by_text(f"Use {study.conclusion.recipe}.").bounding_box()["y"] < 250
    page.get_by_text("Each arm's mean accuracy").click()
    assert page.get_by_role("link", name="1000").first.is_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == width
    clipped = """[...document.querySelectorAll("svg text")].filter(text => {
        const [inner, outer] = [text, text.closest("svg")].map(node => node.getBoundingClientRect());
        return inner.left < outer.left || inner.right > outer.right;
    }).map(text => text.textContent)"""
    assert page.evaluate(clipped) == []


def test_the_forest_plot_gives_each_verdict_in_words_beside_its_place(study, visit):
    panel = visit(study, 1280).locator("#effects svg").first
    words = panel.locator("text").all_text_contents()
    assert [words[words.index(arm) + 1] for arm in ("speed", "pitch")] == ["helps", "hurts"]
    places = [float(dot.get_attribute("cx")) for dot in panel.locator("circle").all()]
    assert places == sorted(places, reverse=True) and len(set(places)) == 6


def test_names_stay_text_and_wrap(simulate, visit):
    page = visit(simulate(planted={"clean": {NAME: 0.06, "b": 0.03}}, name=NAME), 360)
    assert page.locator("h1").inner_text() == NAME
    assert page.locator("img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 360
