"""The HTML report in Chromium, opened as a file with no network."""

import shutil

import pytest

import mcp_trace
from mcp_trace.render import render
from tests.render.samples import everything
from tests.sample_runs import session

BROWSER = next(filter(None, map(shutil.which, ("chromium", "google-chrome", "chrome"))), None)
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not BROWSER, reason="no Chromium is on PATH")]


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=BROWSER)


@pytest.fixture
def show(browser, project):
    """Opens a report. The page may log no error, and may ask for no other address."""
    faults, contexts = [], []

    def opened(report=None, fragment="", **options):
        report = report or mcp_trace.validate("traces", format="html")
        file = project / "report.html"
        file.write_text(render(report, "html"), encoding="utf-8")
        contexts.append(browser.new_context(offline=True, **options))
        page = contexts[-1].new_page()
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", faults.append)
        page.on("request", lambda r: r.url.startswith(file.as_uri()) or faults.append(r.url))
        page.goto(file.as_uri() + fragment)
        return page

    opened.faults = faults
    yield opened
    for context in contexts:
        context.close()
    assert faults == []


def kinds(page):
    return page.locator(".finding:visible .chip").all_inner_texts()


def test_filters(show):
    page = show(everything())
    assert kinds(page) == ["error", "warning", "notice", "advice", "accepted", "ignored"]
    page.select_option("[name=party]", "server")
    assert kinds(page) == ["warning"]
    page.select_option("[name=party]", "Both parties")
    page.keyboard.press("Escape")
    page.fill("#findings input", "sdk DOES")
    assert (kinds(page), page.inner_text("#findings output")) == (["accepted"], "1 of 6")
    assert page.locator(".grid tbody tr:visible").count() == 5
    page.select_option("[name=outcome]", "partial pass")
    assert "The rest is not checked." in page.inner_text(".grid tbody tr:visible")
    assert page.inner_text(".grid td.partial-pass") == "◐ZZ-004"


def test_the_keyboard_reaches_each_finding_and_message(show):
    page = show()
    for key in "jjk":
        page.keyboard.press(key)
    assert "Listening on port 80" in page.inner_text(":focus")
    page.locator(".step.at-fault").first.focus()
    page.keyboard.press("ArrowUp")
    assert '"name": "fine"' in page.inner_text(".finding.error figure:visible")
    page.keyboard.press("/")
    page.keyboard.type("name tool")
    assert kinds(page) == ["warning"]


def test_a_link_unfolds_its_finding_even_under_a_filter(show):
    page = show(everything(), "#finding-print-of-ZZ-002")
    assert page.locator(".finding.accepted dl").is_visible()
    page.select_option("[name=kind]", "error")
    page.click(".grid td.warn a")
    assert page.locator(".finding.warning dl").is_visible()


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_theme_follows_the_system_until_it_is_switched(show, scheme):
    page = show(color_scheme=scheme)
    is_dark = "() => getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0] < 128"
    assert page.evaluate(is_dark) == (scheme == "dark")
    page.keyboard.press("t")
    assert page.evaluate(is_dark) == (scheme == "light")


def test_hostile_text_is_shown_as_text_and_fits_a_phone(show, project):
    text = "</pre></script><img src=x onerror=alert(1)>" + "w" * 200
    session(text, junk=text).write(project / "a.jsonl")
    page = show(
        mcp_trace.validate("a.jsonl", format="html"), viewport={"width": 380, "height": 700}
    )
    assert page.locator("img").count() == 0
    assert text in page.inner_text(".finding.error figure:visible")
    assert page.evaluate("() => document.documentElement.scrollWidth") == 380


def test_the_policy_stops_a_script_that_got_in(show, project):
    page, file = show(), project / "report.html"
    altered = file.read_text("utf-8").replace("<main>", "<main><script>window.ran = 1</script>")
    file.write_text(altered, encoding="utf-8")
    page.reload()
    assert page.evaluate("() => window.ran") is None
    assert "Content Security Policy" in show.faults.pop()


def test_the_page_reads_without_scripts(show):
    page = show(java_script_enabled=False)
    assert "Listening on port 80" in page.inner_text(".finding.error figure:visible")
    assert page.locator(".filters:visible").count() == 0


def test_the_page_does_not_grow_with_the_trace(show, project):
    trace = session("fine")
    for number in range(50_000):
        trace.request("ping", id=number + 10).result({})
    trace.server("The last line", raw=True).write(project / "a.jsonl")
    page = show(mcp_trace.validate("a.jsonl", format="html"))
    assert "The last line" in page.inner_text(".step.at-fault")
    assert (project / "report.html").stat().st_size < 400_000
