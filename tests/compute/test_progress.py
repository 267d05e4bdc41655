import sys
from types import SimpleNamespace

import pytest
from reference import topical_text

import corpusstore as cs


@pytest.mark.parametrize("is_terminal", [False, True])
def test_a_label_in_the_progress_line_stays_text(store, capsys, monkeypatch, is_terminal):
    if is_terminal:
        monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
        monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "200")
    label = "\x1b]0;title\x07[/bold]:smile:\u202e"
    records = [{"text": line, "by": label} for line in topical_text(lines=50)]
    cs.build(store, records, split_by="by", rank=2)
    shown = capsys.readouterr().err
    assert r"split \u001b]0;title\u0007[/bold]:smile:\u202e" in shown
    assert "\x1b]" not in shown
    assert ("\x1b[" in shown) == is_terminal


def test_progress_goes_to_a_stream_that_can_only_write(store, monkeypatch):
    written = []
    monkeypatch.setattr(sys, "stderr", SimpleNamespace(write=written.append, flush=lambda: None))
    cs.ingest(store, topical_text(lines=50), name="text")
    assert "Reading..." in written
