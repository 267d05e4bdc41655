"""The front page of a published site: what it holds, and how to query and cite it.

It is made from the site's own catalog and stores, so it can say nothing that they leave out.
"""

import logging
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any

from corpusstore.api.abilities import abilities
from corpusstore.api.store import open_store
from corpusstore.catalog import entries
from corpusstore.display import format_bytes, shell_quote
from corpusstore.errors import CorpusstoreError
from corpusstore.storage.outputs import write_files

_MARK = b'<meta name="generator" content="corpusstore">'
_log = logging.getLogger("corpusstore")


def write_front_page(catalog: Path) -> None:
    """Write index.html beside the catalog, unless the user has put one of their own there."""
    from jinja2 import Environment, PackageLoader

    path = catalog.with_name("index.html")
    if path.exists() and _MARK not in path.read_bytes():
        _log.warning("%s is your own, so no front page was written.", path)
        return
    environment = Environment(
        loader=PackageLoader("corpusstore.api", "."), autoescape=True, trim_blocks=True
    )
    environment.filters |= {"bytes": format_bytes, "quote": shell_quote, "repr": repr}
    page = environment.get_template("front_page.html").render(
        stores=list(_stores(catalog)), version=version("corpusstore")
    )
    write_files({path: lambda file: file.write(page.encode(errors="replace"))}, replace=True)


def _stores(catalog: Path) -> Iterator[dict[str, Any]]:
    """Those of the catalog's entries that were published into its folder."""
    for name, entry in entries.read(str(catalog)).items():
        files = [name + end for end in (".zarr", ".h5") if (catalog.parent / (name + end)).exists()]
        if entry.kind != "store" or not files:
            continue
        try:
            store = open_store(catalog.parent / files[0])
            corpora = [abilities(store, corpus) for corpus in store.names]
            results = list(store.ls.stream())
        except CorpusstoreError as error:
            _log.warning("The front page leaves out %s. %s", name, error)
            continue
        about = {"corpora": corpora, "results": results}
        yield {"name": name, "entry": entry, "file": files[0]} | about
