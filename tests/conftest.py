import gc
import json
import os
import runpy
import shutil
import uuid
import warnings
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from reference import topical_text
from systems import IS_WINDOWS, IS_WINE, split_command
from threadpoolctl import threadpool_limits

import corpusstore as cs
from corpusstore.cli.main import main

# As the command line does, since sweeps through the libraries' objects find nothing to collect.
gc.set_threshold(100_000)

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

if IS_WINE:
    wine = Path(__file__).with_name("wine")
    runpy.run_path(str(wine / "sitecustomize.py"))
    # Processes that the tests start must find it too, and these sources before any installed copy.
    os.environ["PYTHONPATH"] = os.pathsep.join([str(wine), str(wine.parents[1])])


@pytest.fixture(scope="session", autouse=True)
def no_needless_waiting():
    """No test can cut the power, and BLAS's threads would spin on the other worker's core.

    Processes that the tests start still sync their files. So do all tests on Windows, which has
    rules on what can be synced.
    """
    with pytest.MonkeyPatch.context() as patch, threadpool_limits(1):
        if not IS_WINDOWS:
            patch.setattr(os, "fsync", os.fstat)
        yield


@pytest.fixture(autouse=True)
def own_folder(tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith("CORPUSSTORE")]:
        monkeypatch.delenv(name)
    # Numbering the folder would list those of all earlier tests.
    cache = tmp_path_factory.mktemp(f"cache-{uuid.uuid4().hex[:12]}", numbered=False)
    monkeypatch.setenv("CORPUSSTORE_CACHE", str(cache))
    monkeypatch.setenv("CORPUSSTORE_OFFLINE", "1")


@pytest.fixture
def store(tmp_path):
    return cs.open_store(tmp_path / "corpusstore.zarr")


@pytest.fixture(scope="session")
def made_once(tmp_path_factory):
    """Calls a function that fills a test's folder. Later tests get a copy of what it wrote."""
    originals = {}

    def made_once(function, *arguments):
        if function in originals:
            shutil.copytree(originals[function], ".", dirs_exist_ok=True)
        else:
            function(*arguments)
            originals[function] = shutil.copytree(".", tmp_path_factory.mktemp("made") / "files")

    return made_once


@pytest.fixture
def links(tmp_path_factory):
    """For tests that make symbolic links."""
    link = tmp_path_factory.mktemp("links") / "link"
    with suppress(OSError):
        link.symlink_to("target")
    if not link.is_symlink():
        pytest.skip("Wine, and Windows without a privilege, make no symbolic links")


@pytest.fixture
def gensim():
    """For tests that compare with gensim, or read `wikipedia-sample` or `wordsim353` from it."""
    return pytest.importorskip("gensim", reason="gensim has no wheel for Python 3.14")


@pytest.fixture
def run(capsys):
    def run(command, status=0):
        capsys.readouterr()
        with pytest.raises(SystemExit) as end:
            main(split_command(command))
        printed = capsys.readouterr()
        assert end.value.code == status, printed.err
        return printed

    return run


@pytest.fixture
def ask(run):
    return lambda command: json.loads(run(f"{command} --output json").out)


@pytest.fixture
def count(store):
    """Counts of documents separated by " / ": window 1 and every word, unless stated."""

    def count(text, **settings):
        corpus = cs.ingest(store, text.split(" / "), name=uuid.uuid4().hex)
        return cs.count(corpus, **{"window": 1, "min_count": 1} | settings)

    return count


@pytest.fixture(scope="session")
def topics(tmp_path_factory):
    """Vectors of a text in which words of one topic, such as a0 and a1, share their contexts."""
    store = tmp_path_factory.mktemp("topics")
    return cs.build(store, topical_text(), name="topics", rank=8)


@pytest.fixture(scope="session")
def s3_server():
    """A bucket on a loopback S3 server. Dummy settings keep every client from looking elsewhere."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
            patch.setenv(name, "dummy")
        for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"):
            patch.setenv(name, os.devnull)
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("AWS_DEFAULT_REGION", "us-east-1")
        patch.setenv("no_proxy", "127.0.0.1")
        with warnings.catch_warnings(action="ignore"):
            import boto3
            from moto import backends
            from moto.server import ThreadedMotoServer

        # It would list its own folders at every request, which is most of a test's time on Windows.
        patch.setattr(backends, "list_of_moto_modules", list(backends.list_of_moto_modules()).copy)
        server = ThreadedMotoServer("127.0.0.1", port=0, verbose=False)
        server.start()
        patch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{server.get_host_and_port()[1]}")
        boto3.client("s3").create_bucket(Bucket="bucket")
        yield "s3://bucket"
        server.stop()


@pytest.fixture(params=["folder", "s3"])
def address(request, tmp_path):
    """Where a new store can be made."""
    if request.param == "folder":
        return str(tmp_path / "new" / "store.zarr")
    return f"{request.getfixturevalue('s3_server')}/{uuid.uuid4().hex}"
