"""Line ends, as any system writes them."""

import re

# The hyphens at which print breaks a word. Transcriptions of early print have the last two.
PRINTED_HYPHENS = tuple("-\N{SOFT HYPHEN}‐¬⸗")
_LONE_RETURN = re.compile(rb"\r(?!\n)")


def count_lines(text: bytes) -> int:
    """Several times as fast as `text.count`."""
    import numpy as np  # Most helper processes never come here, and so start twice as fast.

    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord("\n")))


def with_newlines(text: bytes) -> bytes:
    if b"\r" not in text:
        return text
    if not _LONE_RETURN.search(text):
        return text.replace(b"\r", b"")  # Several times as fast as replacing two bytes.
    # The first is what CRLF becomes when it is converted twice.
    return text.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
