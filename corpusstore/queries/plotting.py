"""The one style of figures, in which users' words are plain text, and how figures are saved."""

from __future__ import annotations

import io
import logging
import os
import re
import textwrap
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from corpusstore.errors import SettingError
from corpusstore.storage.outputs import check_free, write_files

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Plot = str | os.PathLike[str] | None


@dataclass(frozen=True)
class LinkedPlot(os.PathLike[str]):
    """A `plot` over splits for a web page, which must itself name the source.

    Its points are links, and `link` gives the address for a point's row.
    """

    path: str
    link: Callable[[dict[str, Any]], str]

    def __fspath__(self) -> str:
        return self.path


# Okabe and Ito's colours, which stay apart under colour blindness.
PALETTE = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999"
MARKERS = "osD^vPX*"
# What each format is told to leave out, so that the same figure is the same file.
_UNDATED: dict[str, dict[str, None]] = {
    "png": {},
    "svg": {"Date": None},
    "pdf": {"CreationDate": None},
}
_STYLE: dict[Any, Any] = {
    "axes.prop_cycle": f"cycler(color={list(PALETTE)})",
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.axisbelow": True,
    "axes.titlelocation": "left",
    "axes.titlesize": 11,
    "font.size": 9.5,
    "grid.color": "#E4E4E4",
    "legend.frameon": False,
    "savefig.dpi": 150,
    "svg.fonttype": "none",
    "svg.hashsalt": "corpusstore",
    "text.parse_math": False,
    "text.usetex": False,
}
_log = logging.getLogger("corpusstore")


@contextmanager
def styled(width: float = 7, height: float = 4.5) -> Iterator[Figure]:
    """A figure of that many inches. Draw and render it inside the block, where the style holds."""
    import matplotlib as mpl
    from matplotlib.figure import Figure

    with mpl.rc_context(_STYLE):
        yield Figure((width, height), layout="constrained")


def figure_text(text: str, max_length: int = 40) -> str:
    """A user's text as a label: on one line, bounded, and without what XML cannot hold."""
    text = re.sub(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\ud800-\udfff\ufffe\uffff]", "\ufffd", text)
    return text if len(text) <= max_length else text[: max_length - 1] + "…"


def caption(figure: Figure, source: str | None, *notes: str) -> None:
    """Name the figure's source below it, after any notes."""
    width = int(15 * figure.get_figwidth())
    lines = [*notes, f"Source: {figure_text(source, 1000)}"] if source else notes
    wrapped = (textwrap.fill(line, width, break_on_hyphens=False) for line in lines)
    figure.supxlabel("\n".join(wrapped), size=8, color="#555555")


def label_log_axis(axis: Any) -> None:
    """Number a logarithmic axis as 0.1, 1, 10: its own labels are formulas, which are off."""
    from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

    low, high = axis.get_view_interval()
    axis.set_major_locator(LogLocator(subs=(1,) if high > 300 * low else (1, 2, 5)))
    axis.set_major_formatter(StrMethodFormatter("{x:,.10g}"))
    axis.set_minor_formatter(NullFormatter())


def render(figure: Figure, kind: str) -> bytes:
    """The figure as png, svg or pdf."""
    content = io.BytesIO()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        figure.savefig(content, format=kind, metadata=_UNDATED[kind])
    if kind != "svg" and any("missing from" in str(each.message) for each in caught):
        _log.warning("The font lacks some of these characters; a .svg figure shows them all.")
    return content.getvalue()


def check_plot(plot: Plot, replace: bool) -> None:
    """Refuse a figure that could not be written, before any long work."""
    if plot is None:
        return
    path = Path(os.path.expanduser(plot))
    if path.suffix.lower()[1:] not in _UNDATED:
        raise SettingError(f"A figure is .png, .svg or .pdf; end {path} in one of those.")
    check_free(path, replace)


def save(figure: Figure, path: str | os.PathLike[str], replace: bool) -> None:
    """Write the figure in the format of the suffix, which `check_plot` has passed."""
    path = Path(os.path.expanduser(path))
    content = render(figure, path.suffix.lower()[1:])
    write_files({path: lambda file: file.write(content)}, replace)
