"""The HTML report, used in a browser."""

import json
from pathlib import Path

import pytest
from browser import open_browser
from harness import build, temper
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from stepping import step_through

pytestmark = pytest.mark.slow


class Page:
    def __init__(self, browser):
        self.browser = browser

    def one(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map(n => n.textContent)"
        return self.browser.execute_script(script, selector)

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()

    def tab_to(self, selector):
        for _ in range(100):
            self.press(Keys.TAB)
            if self.browser.switch_to.active_element == self.one(selector):
                return
        pytest.fail(f"the Tab key does not reach {selector}")


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with open_browser(tmp_path_factory.mktemp("browser")) as opened:
        yield opened


@pytest.fixture
def show(browser, tmp_path):
    def open_report(steps, *options):
        path = tmp_path / "report.html"
        temper("report", steps.binary, "-p", steps.profile, "--html", path, *options)
        browser.get(path.as_uri())
        return Page(browser)

    yield open_report
    # Errors, and anything that the page's policy stopped it from loading, are logged here.
    assert browser.get_log("browser") == []


def test_markup_in_names_and_source_stays_text(show, named, markup):
    page = show(named)
    name = markup + "\x1b\ufffd"
    for selector in "tbody .name", "#inspector h2", ".readout b":
        assert page.texts(selector)[0] == name
    assert any("</script><img" in line for line in page.texts("[aria-label=Source] code"))
    assert page.texts("img, [src], link") == [] and page.browser.title == "names · temper report"


def test_table_equals_the_json_and_sorts_and_searches_by_keyboard(show, mixed):
    page = show(mixed)
    listed = json.loads(temper("report", mixed.binary, "-p", mixed.profile, "--json").stdout)
    ran = [function for function in listed["functions"] if function["status"] == "ran"]
    assert page.texts("tbody .name") == [function["name"] for function in ran]
    assert page.texts("#functions td:nth-child(3)") == [f"{f['temperature']:,}" for f in ran]

    page.tab_to("#functions th:nth-child(4) button")
    page.press(Keys.ENTER)
    assert page.texts("tbody .name")[0] == "twice"
    page.press("/", "QUART")
    assert page.texts("tbody .name") == ["quarter"]
    page.tab_to("tbody .name")
    page.press(Keys.ENTER)
    assert page.texts("#inspector h2") == ["quarter"]


def test_graph_has_weighted_edges_and_selects_source_lines(show, mixed):
    page = show(mixed, "--function", "quarter")
    weights = {
        edge.get_attribute("textContent")
        .split(": ")[1]
        .split()[0]: float(
            edge.find_element(By.CSS_SELECTOR, ".line").get_attribute("stroke-width")
        )
        for edge in page.browser.find_elements(By.CSS_SELECTOR, ".edge")
    }
    assert weights["50"] < weights["150"]
    page.tab_to(".graph")
    page.press(Keys.ARROW_DOWN)
    assert page.texts(".node[aria-selected=true] .strong") == ["block 1", "50"]
    assert "sink += x;  // a quarter" in map(str.strip, page.texts(".row.selected code"))

    shown = len(page.texts(".node"))
    page.one("#inspector [type=checkbox]").click()
    assert len(page.texts(".node")) > shown and "no counts" in page.texts(".node .strong")


def test_heatmap_names_the_function_under_the_pointer(show, mixed):
    page = show(mixed)
    marker = page.one(".marker").rect
    assert page.texts(".readout b") == ["spin"]
    page.tab_to("canvas")
    page.press(Keys.PAGE_UP)
    assert page.texts(".readout b") == ["_init"]
    page.press(Keys.ENTER)
    assert page.texts("#inspector h2") == ["_init"]

    pointer = ActionChains(page.browser)
    pointer.w3c_actions.pointer_action.move_to_location(marker["x"] + 3, marker["y"] + 3).click()
    pointer.perform()
    assert page.texts(".readout b") == page.texts("#inspector h2") == ["spin"]


def test_heatmap_zooms_about_the_cursor(show, tmp_path):
    source = Path(__file__).with_name("mixed.c")
    page = show(step_through(build(tmp_path / "large", source, "-static"), 400))
    [whole] = page.texts(".heatmap .bar > span:first-of-type")
    page.tab_to("canvas")
    page.press("+", "+", "+")
    assert page.texts(".heatmap .bar > span:first-of-type") != [whole]
    assert page.texts(".readout b") == ["spin"]
    page.press("0")
    assert page.texts(".heatmap .bar > span:first-of-type") == [whole]


def test_compare_shows_both_runs(show, mixed, tmp_path):
    other = build(tmp_path / "other", Path(__file__).with_name("mixed.c"), "-Os", "-no-pie")
    page = show(mixed, "--compare", other, step_through(other, 20).profile)
    assert page.texts(".run") == ["Before: mixed", "After: other"]
    first, second = (each.rect for each in page.browser.find_elements(By.TAG_NAME, "canvas"))
    assert first["y"] == second["y"] and first["x"] + first["width"] < second["x"]
    assert len(page.texts("#charts polyline")) == 2 and page.texts("tbody .name").count("spin") == 1
    assert page.texts("#inspector p")[0].startswith("entry count 100 ")
    page.one("#inspector [aria-pressed=false]").click()
    assert page.texts("#inspector p")[0].startswith("entry count 10 ")
