"""The command, as a process of its own where it must be."""

import socket
import webbrowser
from pathlib import Path
from queue import Queue
from urllib.parse import urlsplit

import psutil
import pytest
from explorer.serving import check_first_page
from systems import IS_WINDOWS

import corpusstore as cs
from corpusstore.explorer.building import build_missing
from corpusstore.explorer.server import open_browser


def test_raw_files_become_the_first_page(server):
    check_first_page(server[1])


@pytest.mark.skipif(IS_WINDOWS, reason="Wine does not list a process's sockets")
def test_it_listens_only_on_loopback_and_no_command_line_has_the_secret(server):
    process, address = psutil.Process(server[0].pid), urlsplit(server[1])
    family = [process, *process.children()]
    sockets = [each for it in family for each in it.net_connections() if each.status == "LISTEN"]
    assert [each.laddr for each in sockets] == [("127.0.0.1", address.port)]
    assert len(secret := address.path.strip("/")) == 32
    assert secret not in str([each.cmdline() for each in family])


def test_the_browser_is_given_a_file_that_leads_to_the_address(monkeypatch, tmp_path):
    opened = Queue()
    monkeypatch.setattr(webbrowser, "open", opened.put)
    open_browser("http://127.0.0.1:1/secret/", tmp_path)
    (file,) = tmp_path.iterdir()
    assert opened.get(timeout=60) == file.as_uri()
    assert "url=http://127.0.0.1:1/secret/" in file.read_text("utf-8")


def test_a_model_is_kept_unless_options_describe_another(voyages, store):
    cs.copy(voyages, store)
    folder = [str(Path(voyages.address).with_name("voyages"))]
    assert build_missing(store, folder, (), {"skip_bad": True}, {}) == "voyages"
    assert store.find_vectors().settings["rank"] == 14
    build_missing(store, folder, (), {"skip_bad": True, "rank": 3}, {})
    assert store.find_vectors().settings["rank"] == 3


def test_mistakes_are_refused_before_anything_is_served(run):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "is not free" in run(f"explore --port {taken.getsockname()[1]}", 2).err
    assert "There is no store" in run("explore", 2).err
    assert "give an INPUT" in run("explore --window 2", 2).err
    assert "no standard input" in run("explore -", 2).err
