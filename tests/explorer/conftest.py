import pytest
from explorer.serving import last_message, serving_voyages, write_corpus
from lxml import html

import corpusstore as cs
from corpusstore.explorer.application import create_application
from corpusstore.explorer.site import Site


class InThisProcess:
    """Stands in for the workers, which have tests of their own."""

    def run(self, job, is_slow=False):
        yield from ()
        return job({"quiet": True})


class Visitor:
    """A client of the application for one store."""

    def __init__(self, store):
        self.site = Site(store, store.names, InThisProcess())
        self.client = create_application(self.site, "secret").test_client()

    def get(self, address, **options):
        return self.client.get(f"/secret/{address}", buffered=True, **options)

    def page(self, address):
        return html.fromstring(self.get(address).text)

    def panel(self, address):
        return html.fromstring(f"<div>{last_message(self.get(f'panel/{address}').text)}</div>")


@pytest.fixture(scope="session")
def voyages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("voyages")
    store = cs.open_store(folder / "my voyages.zarr")
    cs.build(store, write_corpus(folder / "voyages"), skip_bad=True, rank=14)
    return store


@pytest.fixture(scope="session")
def visit():
    return Visitor


@pytest.fixture(scope="session")
def visitor(voyages):
    return Visitor(voyages)


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """A real process that began with raw files, and its address."""
    with serving_voyages(tmp_path_factory.mktemp("server")) as started:
        yield started
