"""Tweets as versions 1.1 and 2 of the Twitter API give them, and as its archives hold them."""

from collections.abc import Iterator
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any
from xml.sax.saxutils import unescape

from corpusstore.text.columns import Column
from corpusstore.text.documents import DocumentBatch, OpenFile
from corpusstore.text.formats.jsonfiles import parse_json
from corpusstore.text.formats.records import batch_of
from corpusstore.text.metadata import flatten_record, rows_as_json_lines

# Later ones may be cut short.
_TEXTS = ("extended_tweet", "full_text"), ("note_tweet", "text"), ("full_text",), ("text",)
# Version 2, an archive, and version 1.1's standard and premium searches.
_WRAPPERS = "data", "tweet", "statuses", "results"
_NO_METADATA = "text", "full_text", "truncated", "source"


def read_tweets(file: OpenFile) -> Iterator[DocumentBatch]:
    for numbers, records in parse_json(file):
        texts, metadata = [], []
        for number, record in zip(numbers, records, strict=False):
            try:
                tweets = [(unescape(text), fields) for text, fields in _tweets(record)]
            except (AttributeError, TypeError, LookupError):
                file.report_broken(f"line {number}", "this is no tweet", "try --format jsonl")
                continue
            texts += [text for text, _ in tweets]
            metadata += [fields for _, fields in tweets]
        yield batch_of(Column.of_text(texts), rows_as_json_lines(metadata, file.name), file)


def _tweets(record: dict[str, Any]) -> Iterator[tuple[str, dict[str, str]]]:
    """A stream's notices, such as `delete`, count as tweets without text."""
    wrapped = None if "text" in record else next(filter(None, map(record.get, _WRAPPERS)), None)
    data = wrapped or record
    included = record.get("includes", {})
    originals = {each["id"]: each for each in included.get("tweets", ())}
    users = {each["id"]: each.get("username") for each in included.get("users", ())}
    for tweet in data if isinstance(data, list) else [data]:
        # A retweet's own text may be cut short even where the original's is whole.
        original = tweet.get("retweeted_status")
        for reference in tweet.get("referenced_tweets") or ():
            if reference["type"] == "retweeted":
                # Flattened responses hold the original in the reference.
                own = reference if "text" in reference else tweet
                original = originals.get(reference["id"], own)
        texts = (_nested_value(original or tweet, *path) for path in _TEXTS)
        text = next(filter(None, texts), "")
        names = (
            _nested_value(tweet, "user", "screen_name"),
            _nested_value(tweet, "author", "username"),
        )
        fields = {
            name: value
            for name, value in tweet.items()
            if not (isinstance(value, dict | list) or name in _NO_METADATA or name.endswith("_str"))
        }
        known = {
            "id": tweet.get("id_str") or tweet.get("id"),
            "created_at": _as_iso_date(tweet.get("created_at")),
            "user": names[0] or names[1] or users.get(tweet.get("author_id")),
            "user_id": _nested_value(tweet, "user", "id_str") or tweet.get("author_id"),
            # An archive marks a retweet only by how its text starts.
            "retweet": original is not None or ("tweet" in record and text.startswith("RT @")),
        }
        yield text, flatten_record(fields) | flatten_record(known)


def _nested_value(value: Any, *path: str) -> Any:
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def _as_iso_date(moment: Any) -> Any:
    """Version 1.1 writes `Wed Oct 10 20:19:24 +0000 2018`, which neither sorts nor bins."""
    with suppress(ValueError, AttributeError, OverflowError):
        return parsedate_to_datetime(moment)
    return moment
