"""Each page in Chromium, against a real server."""

import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import quote, urlsplit

import psutil
import pytest
from explorer.serving import HOSTILE
from playwright.sync_api import expect, sync_playwright

import corpusstore as cs
from corpusstore.explorer.server import open_browser

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="there is no chromium on the PATH")
# Only a failure waits this long. A comparison may have to compile its kernels first.
PATIENCE = 300_000


@pytest.fixture(scope="module")
def browser():
    """It lasts only for this file, since Playwright keeps an event loop running."""
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        options = ["--disable-gpu", "--disable-background-networking", "--no-proxy-server"]
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=options)


@pytest.fixture(scope="module")
def tab(browser, server):
    made = browser.new_page(base_url=server[1])
    made.set_default_timeout(PATIENCE)
    made.faults = []
    made.on("pageerror", lambda error: made.faults.append(error))
    made.on("dialog", lambda dialog: (made.faults.append(dialog.message), dialog.dismiss()))
    made.on("console", lambda it: it.type == "error" and made.faults.append(it.text))
    return made


@pytest.fixture
def page(tab):
    """No script may fail, and nothing may break the content security policy."""
    tab.faults.clear()
    tab.set_viewport_size({"width": 1100, "height": 700})
    yield tab
    assert not tab.faults


@pytest.fixture
def other_site(tmp_path):
    """The address at which the test's folder is served."""
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as made:
        threading.Thread(target=made.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{made.server_port}/"
        made.shutdown()


def answered(page):
    page.locator(".answer").first.wait_for()
    expect(page.locator("[aria-busy=true]")).to_have_count(0)
    assert not page.locator(".error").all_inner_texts()
    return page


def follow(page, link):
    with page.expect_navigation():
        link.click()
    return answered(page)


def show(page):
    return follow(page, page.get_by_role("button", name="Show"))


def test_clicks_lead_from_the_overview_to_a_word_its_collocate_and_one_passage(page):
    page.goto("")
    assert "1900 to 1911" in answered(page).inner_text("#fields")
    follow(page, page.locator("#commonest").get_by_role("link", name="craft"))
    assert page.locator("#frequency dd").first.inner_text() == "96"
    count = page.locator("#collocates td a").first
    pairs = count.inner_text()
    assert f"of {pairs} hits" in follow(page, count).inner_text("#lines")
    follow(page, page.locator("mark a").first)
    assert page.inner_text("blockquote mark") == "craft"
    assert "1900" in page.inner_text("#passage .facts")


def test_a_point_of_a_figure_leads_to_its_passages(page):
    page.goto("similarity")
    page.get_by_label("One word").fill("craft")
    page.get_by_label("Another word").fill("ship")
    page.get_by_label("Split by").select_option("year:5")
    early, _, late = show(page).locator("tbody td:nth-of-type(1)").all_inner_texts()
    assert float(early) > float(late.replace("\N{MINUS SIGN}", "-"))
    follow(page, page.locator("figure a").last)
    assert {each.split(" · ")[1] for each in page.locator("cite").all_inner_texts()} == {
        "1910",
        "1911",
    }


def test_an_axis_and_its_passages_are_reached_by_keyboard_alone(page):
    page.goto("axis?by=")
    expect(page.get_by_label("Words", exact=True)).to_be_focused()
    with page.expect_navigation():
        page.keyboard.type("harbour, star")
        for words in "ship, sail", "moon, orbit":
            page.keyboard.press("Tab")
            page.keyboard.type(words)
        page.keyboard.press("Enter")
    harbour, star = answered(page).locator("tbody td:nth-of-type(2)").all_inner_texts()
    assert harbour.startswith("\N{MINUS SIGN}") and float(star) > 0
    page.get_by_text("More options").press("Tab")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    assert answered(page).inner_text("h1") == "harbour"
    page.keyboard.press("/")
    expect(page.get_by_label("Word or phrase")).to_be_focused()


def test_the_choice_of_splits_follows_the_grouping(page):
    page.goto("keywords")
    page.get_by_label("Split by").select_option("author")
    page.get_by_label("Split", exact=True).select_option("Austen")
    page.get_by_label("Against").select_option(HOSTILE)
    assert f"against {HOSTILE}" in show(page).inner_text(".source")
    assert page.locator("tbody tr").count()


def test_a_slow_question_can_be_stopped_and_asked_again(page, server):
    page.goto("keywords?by=year:5")  # This starts the worker for slow questions.
    answered(page)
    slow = max(psutil.Process(server[0].pid).children(), key=psutil.Process.create_time)
    page.get_by_role("link", name="What changed").click()
    page.get_by_label("Compare").select_option("1900-1904")
    page.get_by_label("With").select_option("1905-1909")
    slow.suspend()
    with page.expect_response("**/panel/**"):
        page.get_by_role("button", name="Show").click()
    expect(page.get_by_role("progressbar")).to_be_visible()
    page.get_by_role("button", name="Stop").click()
    expect(page.get_by_role("status")).to_contain_text("Stopped")
    slow.wait(PATIENCE / 1000)
    page.get_by_role("button", name="Ask again").click()
    assert answered(page).locator("h3").first.inner_text() == "craft"
    assert page.locator("blockquote mark").first.inner_text() == "craft"


def test_hostile_text_stays_text(page):
    page.goto(f"word?q=ship&by=author&where=author={quote(HOSTILE)}|Austen")
    assert HOSTILE in answered(page).inner_text("#frequency tbody")
    assert HOSTILE[:30] in page.text_content("figure")
    assert not page.locator("main img, main script").count()
    page.goto(f"passages?q=2+ship&near={quote(HOSTILE)}&by=author")
    expect(page.locator(".empty")).to_contain_text("is not in the corpus")
    assert page.get_by_label("Near the word").input_value() == HOSTILE
    assert not page.locator("main img, main script").count()
    assert HOSTILE in page.title() and HOSTILE in page.inner_text("h1")
    page.goto("passages?q=2+ship")
    assert "1 <" in answered(page).inner_text(".line") and "{{7*7}}" in page.inner_text(".line")


def test_right_to_left_text_runs_from_the_right_and_a_narrow_window_needs_no_scrolling(page):
    page.goto("word?q=שלום&by=author")
    before, after = (answered(page).locator(it).first.bounding_box() for it in (".left", ".right"))
    assert before["x"] > after["x"]
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.goto("passages?q=喜欢")
    assert answered(page).inner_text("mark") == "喜欢"


def test_a_saved_page_opens_from_a_file_and_fetches_nothing(page, tmp_path):
    page.goto("word?q=craft&by=year:5")
    with page.expect_download() as download:
        answered(page).get_by_role("link", name="Save as a page").click()
    download.value.save_as(file := tmp_path / download.value.suggested_filename)
    page.goto(file.as_uri())
    assert file.name == "word-craft.html"
    assert "holds passages" in page.inner_text(".holds")
    expect(page.locator("figure svg")).to_be_visible()
    assert page.evaluate("performance.getEntriesByType('resource').length") == 0


def test_another_site_reads_nothing_even_if_it_has_the_secret(page, server, other_site):
    Path("index.html").write_text("<link rel=icon href=data:,>")
    page.goto(other_site)
    address = f"{server[1]}panel/word/sample?q=ship"
    attempt = "([it, mode]) => fetch(it, {mode}).then(() => 'read', () => 'refused')"
    assert {page.evaluate(attempt, [address, mode]) for mode in ("cors", "no-cors")} == {"refused"}
    with page.expect_response(f"{server[1]}overview") as framed:
        page.set_content(f"<iframe src='{server[1]}overview'></iframe>")
    assert framed.value.status == 403
    assert page.goto(f"http://{urlsplit(server[1]).netloc}/overview").status == 403
    assert not page.context.cookies()
    page.faults.clear()


def test_the_file_that_opens_the_browser_leads_to_the_overview(page, server, tmp_path, monkeypatch):
    monkeypatch.setattr("webbrowser.open", print)
    open_browser(server[1], tmp_path)
    page.goto(next(tmp_path.iterdir()).as_uri(), wait_until="commit")
    assert answered(page).inner_text("h1") == "voyages"


def test_the_front_page_of_a_site_gives_commands_that_work(page, voyages, other_site, ask):
    cs.publish_to_catalog(voyages, "voyages", "site", description=HOSTILE)
    page.goto(f"{other_site}site/")
    assert HOSTILE in page.inner_text("main")
    command = page.inner_text("pre").splitlines()[1].removeprefix("corpusstore ")
    assert other_site in command
    assert ask(command.replace("WORD", "ship"))[0]["word"] == "ship"
