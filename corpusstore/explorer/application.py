"""The routes: a page, each of its panels as it is answered, their downloads, and a saved page."""

import io
import json
import re
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from flask import Flask, Response, abort, redirect, request, send_file
from jinja2 import StrictUndefined
from markupsafe import Markup

import corpusstore as cs
from corpusstore.display import format_bytes
from corpusstore.errors import SelectionError, SettingError, UnknownWordError
from corpusstore.explorer import presenting
from corpusstore.explorer.guards import Guard
from corpusstore.explorer.links import Links
from corpusstore.explorer.parameters import PARAMETERS, read_parameters
from corpusstore.explorer.site import Site
from corpusstore.explorer.views import PAGES, Panel
from corpusstore.explorer.workers import Work, finish

TABLES, FIGURES = {"csv": "CSV", "xlsx": "Excel"}, {"svg": "SVG", "png": "PNG", "pdf": "PDF"}


def create_application(site: Site, secret: str) -> Flask:
    application = Flask(__name__)
    environment = application.jinja_env
    environment.trim_blocks = environment.lstrip_blocks = True
    environment.undefined = StrictUndefined
    environment.filters |= presenting.FILTERS | {"bytes": format_bytes}
    environment.tests["known"] = presenting.is_known
    environment.globals |= {"site": site, "pages": PAGES, "parameters": PARAMETERS}
    environment.globals |= {"tables": TABLES, "figures": FIGURES}

    routes = _Routes(site, application)
    application.get("/")(routes.front)
    application.get("/<name>")(routes.page)
    application.get("/panel/<name>/<part>")(routes.panel)
    application.get("/download/<name>/<part>.<suffix>")(routes.download)
    application.get("/saved/<name>")(routes.saved)
    application.register_error_handler(cs.CorpusstoreError, routes.mistake)
    application.register_error_handler(404, routes.mistake)
    application.after_request(_keep_out_of_caches)
    application.wsgi_app = Guard(application.wsgi_app, secret)  # type: ignore[method-assign]
    return application


class _Routes:
    def __init__(self, site: Site, application: Flask) -> None:
        self._site, self._application = site, application

    def front(self) -> Any:
        return redirect(f"{request.script_root}/overview")

    def page(self, name: str) -> str:
        links = self._links(name)
        page, asked = links.page, links.asked
        # The form offers no field by which this page's vectors cannot be divided.
        is_fixed = page.is_about_vectors and not asked.can("uses")
        offered = replace(asked, fields=[]) if is_fixed else asked
        proposed = dict(asked.values)
        if page.proposes_splits and not (page.is_ready(asked) or "by" in request.args):
            proposed["by"] = presenting.first_grouping(offered)
        has_splits = any(PARAMETERS[each].kind == "split" for each in page.parameters)
        splits = self._site.splits(replace(asked, values=proposed)) if has_splits else []
        return self._render("page.html", links, offered=offered, form=proposed, splits=splits)

    def panel(self, name: str, part: str) -> Response:
        """Lines of JSON: the progress, and then the panel. The server closes this stream when the
        browser has left, and that stops the work."""
        links = self._links(name)
        work = self._panel(links, _shown_panel(links, part))

        def lines() -> Iterator[str]:
            with closing(work):
                try:
                    while True:
                        yield json.dumps(next(work)._asdict()) + "\n"
                except StopIteration as end:
                    yield json.dumps({"html": end.value}) + "\n"

        return Response(lines(), mimetype="application/x-ndjson")

    def download(self, name: str, part: str, suffix: str) -> Response:
        links = self._links(name)
        asked, panel = links.asked, _shown_panel(links, part)
        figure = suffix if suffix in FIGURES and panel.draws(asked) else None
        if not (figure or suffix in TABLES):
            abort(404)
        reply = _wait(self._site.reply(panel.question(asked), figure, panel.is_slow(asked)))
        if figure:
            # Only a notice tells that the font lacked some letters, and a file has no place for it.
            faults = [each for each in reply.notices if ".svg" in each]
            if faults or reply.figure is None:
                raise SettingError((faults or reply.notices)[-1])
            return _attachment(reply.figure, links, part, suffix)
        with TemporaryDirectory() as folder:
            path = Path(folder, f"table.{suffix}")
            cs.Answer(reply.rows, reply.source).save(path)
            return _attachment(path.read_bytes(), links, part, suffix)

    def saved(self, name: str) -> Response:
        links = self._links(name, live=False)
        shown = links.page.shown(links.asked) or abort(404)
        answers = [(panel, _wait(self._panel(links, panel))) for panel in shown]
        with self._application.open_resource("static/explorer.css", "r", "utf-8") as file:
            style = Markup(file.read())
        page = self._render("saved.html", links, answers=answers, style=style, today=date.today())
        return _attachment(page.encode(errors="replace"), links, name, "html")

    def mistake(self, error: Exception) -> tuple[str, int]:
        is_absent = not isinstance(error, cs.CorpusstoreError)
        message = "There is no page at this address." if is_absent else str(error)
        template = self._application.jinja_env.get_template("mistake.html")
        return template.render(message=message, root=request.script_root), 404 if is_absent else 400

    def _links(self, name: str, live: bool = True) -> Links:
        page = PAGES.get(name) or abort(404)
        values = read_parameters(request.args, page.parameters)
        asked = self._site.asked(request.args.get("corpus"), values)
        if not page.is_offered(asked):
            raise SelectionError(f"This store holds too little of {asked.corpus} for that page.")
        return Links(page, asked, live)

    def _panel(self, links: Links, panel: Panel) -> Work[Markup]:
        asked, question = links.asked, None
        try:
            question = panel.question(asked)
            figure = "linked.svg" if panel.draws(asked) else None
            reply = yield from self._site.reply(question, figure, panel.is_slow(asked))
        except cs.CorpusstoreError as error:
            state = "empty" if isinstance(error, UnknownWordError) else "error"
            return self._render(
                "unanswered.html", links, error=error, state=state, question=question
            )
        passages = links.counted if links.page.is_about_vectors else links.passages
        drawn = reply.figure and presenting.inline_figure(
            reply, lambda row: passages(panel.pattern(asked, row), row["split"])
        )
        about = {"panel": panel, "question": question, "reply": reply, "figure": drawn}
        return self._render("answer.html", links, **about)

    def _render(self, template: str, links: Links, **values: Any) -> Markup:
        """This needs no request, since a panel is rendered after its request has returned."""
        about = {"links": links, "page": links.page, "asked": links.asked}
        return Markup(self._application.jinja_env.get_template(template).render(about | values))


def _shown_panel(links: Links, name: str) -> Panel:
    return {each.name: each for each in links.page.shown(links.asked)}.get(name) or abort(404)


def _wait[Value](work: Work[Value]) -> Value:
    return finish(work, request.environ.get("waitress.client_disconnected", bool))


def _attachment(content: bytes, links: Links, part: str, suffix: str) -> Response:
    words = re.findall(r"\w+", f"{part} {links.page.heading(links.asked) or ''}")
    name = f"{'-'.join(words)[:60]}.{suffix}"
    return send_file(io.BytesIO(content), as_attachment=True, download_name=name)


def _keep_out_of_caches(response: Response) -> Response:
    response.headers["Cache-Control"] = "no-store"
    return response
