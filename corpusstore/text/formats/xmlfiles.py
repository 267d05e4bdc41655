"""XML as a stream of events."""

from collections.abc import Iterator
from typing import Any, BinaryIO
from xml.etree.ElementTree import Element, ParseError, XMLPullParser
from xml.parsers.expat import ErrorString

from corpusstore.errors import InputError

_CHUNK_BYTES = 1 << 16


def xml_events(stream: BinaryIO, label: str) -> Iterator[Any]:
    """The start and the end of each element. A fault is named by line and column."""
    parser: XMLPullParser[Element] = XMLPullParser(("start", "end"))
    while True:
        chunk = stream.read(_CHUNK_BYTES)
        try:
            if chunk:
                parser.feed(chunk)
            else:
                parser.close()
            yield from parser.read_events()
        except ParseError as error:
            raise broken_xml_error(label, error.position, error.code, not chunk) from error
        except (LookupError, ValueError) as error:
            raise InputError(
                f"{label}, line 1: the declared encoding cannot be read ({error}); "
                "convert the file to UTF-8 and declare that"
            ) from error
        if not chunk:
            return


def broken_xml_error(label: str, place: tuple[int, int], code: int, is_at_end: bool) -> InputError:
    fault = "ends too early" if is_at_end else "is broken"
    return InputError(
        f"{label}, line {place[0]}, column {place[1] + 1}: the XML {fault} "
        f"({ErrorString(code)}); get the file again"
    )
