"""The pages, through the framework's test client."""

import io
import json
from pathlib import Path
from urllib.parse import quote

import openpyxl
import pytest
from explorer.serving import AUTHORS, HOSTILE

import corpusstore as cs
from corpusstore.explorer.views import PAGES

VIEWS = [
    "overview/contents?",
    "overview/fields?",
    "overview/sizes?by=author",
    "overview/commonest?where=year>1905&n=4",
    "word/frequency?q=s*&by=year:5",
    "word/frequency?q=-ship",
    "word/collocates?q=craft",
    "word/collocates?q=craft&by=author&measure=t-score&min_pairs=1",
    "word/neighbours?q=craft&by=year:5&n=3",
    "word/sample?q=ship sail",
    f"passages/lines?q=ship&near=sail&by=author&split={quote(HOSTILE)}&order=right",
    "passages/passage?q=*&at=0",
    "similarity/similarity?word1=craft&word2=ship&by=year:5&cluster=author",
    "axis/axis?words=craft,star&minus=ship,sail&plus=moon,orbit",
    "keywords/keywords?by=year:5&split=1900-1904&against=1905-1909&sort=log-ratio&used=less",
    "changes/changes?by=year:5&a=1900-1904&b=1905-1909&n=3",
    "changes/changes?by=year:5&a=(all)&words=craft,ship",
]


def text_of(element, path):
    return [" ".join(each.text_content().split()) for each in element.xpath(path)]


def build_voyages(voyages, store, **settings):
    cs.build(store, Path(voyages.address).with_name("voyages"), skip_bad=True, rank=14, **settings)


def test_every_panel_is_among_the_views():
    every = {f"{page.name}/{panel.name}" for page in PAGES.values() for panel in page.panels}
    assert every == {view.partition("?")[0] for view in VIEWS}


@pytest.mark.parametrize("view", VIEWS)
def test_the_shown_command_and_python_give_the_rows_that_a_view_downloads(view, visitor, run):
    panel = visitor.panel(view)
    assert not text_of(panel, "//*[@class='error' or @class='empty']")
    assert "voyages" in text_of(panel, "//*[@class='source']")[0]
    (command,), (python,) = (panel.xpath(f"//pre[@class='{it}']") for it in ("command", "python"))
    downloaded = visitor.get(panel.xpath("//a[text()='CSV']/@href")[0]).text
    assert len(downloaded.splitlines()) > 1

    _, name, rest = command.text.split(" ", 2)
    run(f"{name} --output command.csv {rest}")
    assert Path("command.csv").read_text("utf-8") == downloaded

    *opening, call = python.text.splitlines()
    exec("\n".join(opening), names := {})
    answer = eval(call, names)
    rows = answer if isinstance(answer, list) else answer.to_dict("records")
    expected = json.loads(run(f"{name} --output json {rest}").out)
    assert json.loads("".join(cs.Answer(rows).lines("json"))) == expected


def test_each_count_and_point_leads_to_as_many_passages(visitor):
    def hits(address):
        tally = text_of(visitor.panel(address.replace("?", "/lines?")), "//p[@class='tally']")
        return tally[0].split()[2]

    for view in "collocates?q=craft&by=author&n=2", "collocates?q=ship+sail&where=year>1905&n=2":
        counts = visitor.panel(f"word/{view}").xpath("//a[@title='Read these passages']")
        assert counts
        assert [hits(each.get("href")) for each in counts] == text_of(counts[0], "//a[@title]")
    figure = visitor.panel("word/frequency?q=craft&by=year:5")
    # Each document uses the word eight times.
    assert list(map(hits, figure.xpath("//figure//a/@href"))) == ["40", "40", "16"]


def test_a_models_count_leads_to_the_passages_that_the_model_read(voyages, visit, store):
    cs.copy(voyages, store)
    build_voyages(voyages, store, where="author=Austen")
    visitor = visit(store)
    panel = visitor.panel("similarity/similarity?word1=craft&word2=ship")
    assert "built from a part" in text_of(panel, "//p[@class='notice']")[0]
    count = panel.xpath("//td/a")[0]
    lines = visitor.panel(count.get("href").replace("?", "/lines?"))
    assert count.text_content() == "32" and len(lines.xpath("//mark")) == 32
    stored = store.info()
    changes = visitor.panel("changes/changes?by=year:5&a=1900-1904&b=1905-1909&words=craft")
    assert text_of(changes, "//h4/small") == ["16 uses", "16 uses"]
    assert store.info() == stored


def test_a_split_is_never_taken_for_a_corpus_of_the_same_name(voyages, visit, store):
    cs.copy(voyages, store)
    view = "keywords/keywords?corpus=voyages&by=author&against=Austen&used=less&where=year>1902"
    alone = text_of(visit(store).panel(view), "//dd")
    cs.ingest(store, ["hidden " * 50], name="Austen")
    assert text_of(visit(store).panel(view), "//dd") == alone
    assert len(alone) == 2


def test_an_opened_passage_marks_its_own_hit(visit, store):
    cs.ingest(store, ["A banana and a cat.\n\nA\n\nA dog has a ball."], boundary="paragraph")
    visitor = visit(store)
    marks = [visitor.panel(f"passages/passage?q=a&at={at}").find(".//mark") for at in (3, 6)]
    assert [each.tail.split()[0] for each in marks] == ["cat.", "dog"]


def test_a_pattern_or_a_phrase_has_no_panel_of_neighbours(visitor):
    for typed, has_panel in {"ship": True, "s*": False, "ship sail": False}.items():
        assert bool(visitor.page(f"word?q={typed}").xpath("//*[@id='neighbours']")) == has_panel


def test_a_word_that_looks_like_a_pattern_leads_to_itself(visit, store):
    cs.build(store, ["why? x|y whys x " * 5], tokens="whitespace", min_count=1, window=1, rank=2)
    visitor = visit(store)
    assert visitor.panel(r"word/neighbours?q=why\?").xpath("//td")
    (count,) = visitor.panel(r"word/collocates?q=why\?").xpath("//tr[.//bdi='x|y']/td/a")
    lines = visitor.panel(count.get("href").replace("?", "/lines?", 1))
    assert text_of(lines, "//mark") == ["why?"] * 5


def test_the_overview_says_what_ingest_skipped(visitor):
    panel = visitor.panel("overview/contents")
    assert text_of(panel, "//dd")[0] == "12"
    assert text_of(panel, "//h3")[0] == "Skipped when the files were read"
    assert "voyages.jsonl" in text_of(panel, "//p[@class='notice']")[0]


@pytest.mark.parametrize(
    ("view", "state", "message"),
    [
        ("word/frequency?q=ship&by=<b>x</b>", "error", "the field '<b>x</b>'"),
        ("word/neighbours?q=kraken", "empty", "'kraken'"),
        ("word/frequency?q=ship&where=year>1990", "error", "meets “Only documents where” 'year>"),
        ("changes/changes?by=author&a=Austen", "error", "Choose a split on both sides"),
    ],
)
def test_a_mistake_is_explained_in_the_pages_terms(visitor, view, state, message):
    assert message in text_of(visitor.panel(view), f"//p[@class='{state}']")[0]


@pytest.mark.parametrize(
    "query", ["n=5001", "n=-1", "n=1e3", "measure=x", f"where={'a' * 2001}", "corpus=../other"]
)
def test_a_value_out_of_bounds_is_refused(visitor, query):
    assert visitor.get(f"word?q=ship&{query}").status_code == 400


def test_no_value_is_taken_for_a_path(visitor):
    Path("sea.txt").write_text("ship\nsail\n")
    panel = visitor.panel("axis/axis?words=craft&plus=sea.txt&minus=moon")
    assert "No word of “To” has a vector" in panel.text_content()
    others = "plot=made.svg&store=made.zarr&delete=sea.txt&graphs=made&output=made.csv"
    plain = visitor.get("download/word/frequency.csv?q=ship").text
    assert visitor.get(f"download/word/frequency.csv?q=ship&{others}").text == plain
    assert [path.name for path in Path().iterdir()] == ["sea.txt"]
    for address in "static/../server.py", "download/word/frequency.py?q=ship", "saved/nothing":
        assert visitor.get(address).status_code == 404


def test_users_text_stays_text_in_downloads_and_their_names(visitor):
    book = visitor.get("download/overview/sizes.xlsx?by=author").data
    cells = [row[0] for row in openpyxl.load_workbook(io.BytesIO(book)).active.iter_rows(2)]
    assert {(cell.value, cell.data_type) for cell in cells} == {(it, "s") for it in AUTHORS}
    assert "\"'=cmd" in visitor.get("download/overview/sizes.csv?by=author").text
    figure = visitor.get("download/word/frequency.svg?by=author&q=ship%0D%0A%22../sail")
    assert figure.headers["Content-Disposition"] == "attachment; filename=frequency-ship-sail.svg"
    assert "<img" not in figure.text and "&lt;img" in figure.text
    assert "secret" not in figure.text


def test_a_figure_whose_letters_the_font_lacks_comes_only_as_svg(visitor):
    assert "大海" in visitor.get("download/word/frequency.svg?q=大海&by=year:5").text
    assert "a .svg figure shows" in visitor.get("download/word/frequency.png?q=大海&by=year:5").text


@pytest.mark.parametrize(
    ("address", "holds"),
    [("word?q=craft&by=year:5", "passages"), ("similarity?word1=ship&word2=sail", "no passages")],
)
def test_a_saved_page_stands_alone_and_says_whether_it_holds_passages(visitor, address, holds):
    page = visitor.page(f"saved/{address}")
    assert text_of(page, "//p[@class='holds']")[0].startswith(f"This page holds {holds} ")
    assert bool(page.xpath("//mark")) == (holds == "passages")
    assert not page.xpath("//script | //form | //*[@src] | //a[@href] | //link[@rel!='icon']")
    assert "secret" not in visitor.get(f"saved/{address}").text
    assert page.xpath("//pre[@class='command']") and page.xpath("//td")


@pytest.mark.parametrize("file", ["public.zarr", "public.h5"])
def test_a_publication_without_its_text_offers_only_what_it_can_answer(voyages, visit, file):
    cs.publish(voyages, file)
    visitor = visit(cs.open_store(file))
    page = visitor.page("word?q=ship")
    assert text_of(page, "//header//nav/a") == ["Overview", "Word", "Similarity", "Axes"]
    assert page.xpath("//section/@id") == ["frequency", "collocates", "neighbours"]
    assert not page.xpath("//select[@name='by']")
    saved = visitor.page("saved/word?q=ship")
    assert not saved.xpath("//*[@class='error' or @class='empty']")
    assert "no text" in visitor.panel("overview/contents").text_content()
    assert not visitor.panel("word/collocates?q=ship").xpath("//a[starts-with(@href, 'passages')]")
    assert visitor.get("passages?q=ship").status_code == 400


def test_a_model_with_splits_of_its_own_answers_by_those_and_by_others(voyages, visit, store):
    cs.copy(voyages, store)
    build_voyages(voyages, store, split_by="author")
    cs.publish(store, "public.zarr")
    for each, address in [
        (store, "word?q=ship&by=year:5"),
        (store, "word?q=ship&by=none"),
        (store, "keywords"),
        (cs.open_store("public.zarr"), "word?q=ship"),
        (cs.open_store("public.zarr"), f"changes?a=Austen&b={quote(HOSTILE)}"),
    ]:
        saved = visit(each).page(f"saved/{address}")
        assert saved.xpath("//*[@class='source']")
        assert not text_of(saved, "//*[@class='error']")
    form = visit(cs.open_store("public.zarr")).page("changes").forms[-1]
    assert {form.fields["a"], form.fields["b"]} == {HOSTILE, "Austen"}


def test_a_models_stems_lead_to_the_passages_of_all_their_forms(visit, store):
    cs.build(store, ["happy ship sails", "happiness sailing ships"], stem="english", min_count=1)
    assert text_of(visit(store).panel("passages/lines?q=happi"), "//mark") == ["happy", "happiness"]


def test_a_corpus_that_is_only_ingested_has_the_pages_about_its_text(visit, store):
    cs.ingest(store, ["a b c"], name="letters")
    page = visit(store).page("word?q=a")
    assert text_of(page, "//header//nav/a") == ["Overview", "Word", "Passages"]
    assert page.xpath("//section/@id") == ["frequency", "sample"]
