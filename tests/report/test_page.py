import shutil

import pytest

from ablate import report
from tests.simulated import simulate, tuned

NAME = "<img src=x onerror=alert(1)>" + "long" * 12
CUT_OFF = """[...document.querySelectorAll("svg text, td, th")].filter(text => {
    const [inner, outer] = [text, text.closest("svg, .scroll")].map(node => node.getBoundingClientRect());
    return inner.width && (inner.left < outer.left - 1 || inner.right > outer.right + 1);
}).map(text => text.textContent)"""


@pytest.fixture(scope="module")
def tab():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium).new_page()


@pytest.fixture(scope="module")
def pages(study):
    built = {"study": report.build(study), "tune": report.build(tuned(relatives=[tuned(confirms="digits")]))}
    return {kind: each.files["report.html"] for kind, each in built.items()}


@pytest.fixture
def visit(tab, tmp_path):
    """Opens a page, which must ask for no other file."""

    def page_of(text, width=1280):
        (tmp_path / "report.html").write_text(text)
        requests = []
        tab.on("request", lambda request: requests.append(request.url))
        tab.set_viewport_size({"width": width, "height": 844})
        tab.goto((tmp_path / "report.html").as_uri())
        assert requests == [tab.url]
        return tab

    return page_of


@pytest.mark.parametrize("width", [1280, 390])
@pytest.mark.parametrize("kind", ["study", "tune"])
def test_the_first_screen_holds_the_answer_and_the_code_and_nothing_is_cut_off(pages, visit, kind, width):
    page = visit(pages[kind], width)
    shown = ["Train with ", "Avoid" if kind == "study" else "The search, of", "Compose.load("]
    assert all(page.get_by_text(words).first.bounding_box()["y"] < 750 for words in shown)
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.locator("details:not([open])").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert page.evaluate(CUT_OFF) == []


def test_the_page_and_its_plots_follow_a_dark_theme_but_print_on_white(pages, visit):
    def brightness(selector, style):
        colour = page.locator(selector).first.evaluate(f"node => getComputedStyle(node).{style}")
        return int(colour.removeprefix("rgb(").split(",")[0])

    page = visit(pages["study"])
    page.emulate_media(color_scheme="dark")
    assert brightness("body", "backgroundColor") < 50 < 200 < brightness("svg text", "fill")
    page.emulate_media(media="print")
    assert brightness("svg text", "fill") < 50 < 200 < brightness("body", "backgroundColor")
    page.emulate_media(media="screen", color_scheme="light")


def test_in_a_frame_as_mlflow_makes_it_the_keyboard_reaches_sections_and_other_links_are_gone(pages, visit):
    page = visit(pages["study"])
    assert page.locator("a[href^=http]").count() > 0
    page.evaluate(
        """text => document.body.innerHTML = `<iframe sandbox="allow-scripts" width=900 height=600
            src="${URL.createObjectURL(new Blob([text], {type: "text/html"}))}"></iframe>`""",
        pages["study"],
    )
    frame = page.frame_locator("iframe")
    frame.locator("#method").wait_for()
    frame.get_by_role("link", name="Parameters and runs").press("Enter")
    assert abs(frame.locator("#parameters-and-runs").evaluate("node => node.getBoundingClientRect().top")) < 2
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    assert frame.locator("details[open]").count() == 1
    assert frame.locator("a[href^=http]").count() == 0


def test_the_forest_plot_gives_each_verdict_in_words_and_as_a_shape(pages, visit):
    panel = visit(pages["study"]).locator("#effects svg").first
    words = panel.locator("text").all_text_contents()
    assert [words[words.index(arm) + 1] for arm in ("speed", "pitch")] == ["helps", "hurts"]
    marks = [
        path.split("m") for path in panel.locator(".mark").evaluate_all("all => all.map(m => m.getAttribute('d'))")
    ]
    places = [float(place[1:].split()[0]) for place, _ in marks]
    assert places == sorted(places, reverse=True) and len(set(places)) == 6
    assert marks[0][1] != marks[-1][1]


def test_names_stay_text_and_wrap(visit):
    built = report.build(simulate(planted={"clean": {NAME: 0.06, "b": 0.03}}, name=NAME))
    page = visit(built.files["report.html"], 360)
    assert page.locator("h1").inner_text() == NAME
    assert page.locator("img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 360
