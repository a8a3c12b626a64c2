"""The look of every figure, and how one gets into a page.

Matplotlib is imported only when a figure is drawn, so that printing a result does not wait for it.
"""

import base64
import io
import warnings
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property, partial, wraps
from typing import Any, ParamSpec

# Okabe and Ito's colours, which survive colour blindness and a grey printer.
REFERENCE, SAMPLER, LAW, FAINT, INK = "#0072B2", "#D55E00", "#009E73", "#C4C9CF", "#1B1F24"
PALETTE = (REFERENCE, SAMPLER, LAW, "#CC79A7", "#E69F00", "#56B4E9", "#555555", "#8C6D31")
PALE, FONT_SIZE = "#A9CDE5", 9

_STYLE: Any = {
    "axes.prop_cycle": f"cycler(color={list(PALETTE)})",
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "font.size": FONT_SIZE,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
    # Text stays text, so the browser's fonts draw any alphabet and a `$` starts no formula.
    "svg.fonttype": "none",
    "svg.hashsalt": "miasuite",
    "text.parse_math": False,
    "text.usetex": False,
}

_Arguments = ParamSpec("_Arguments")
# While a figure is drawn for a user, this gives the axes, from the width and height that it wants.
user_axes: ContextVar[Callable[[float, float], Any] | None] = ContextVar("user_axes", default=None)
_UNDATED: dict[str, Any] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


def in_user_axes() -> bool:
    """Whether the axes are a user's, so that the figure around them must be left alone."""
    return user_axes.get() is not None


def canvas(width: float = 4.4, height: float = 3.0, layout: Any = "constrained") -> Any:
    """An empty figure, in inches. At the default width its text can be read on a phone."""
    from matplotlib.figure import Figure

    return Figure(figsize=(width, height), layout=layout)


def fitted_axes(height: float = 3.0, width: float = 4.4) -> Any:
    """The axes to draw in: a user's, or those of a new figure that makes room for the labels."""
    given = user_axes.get()
    return given(width, height) if given else canvas(width, height).subplots()


def fixed_axes(
    height: float, left: float, bottom: float, top: float, right: float = 0.1, width: float = 4.4
) -> Any:
    """The one axes of a new figure, inside margins in inches. Fitting a layout triples the cost."""
    if in_user_axes():
        return fitted_axes(height, width)
    inside = (1 - (left + right) / width, 1 - (bottom + top) / height)
    return canvas(width, height, None).add_axes((left / width, bottom / height, *inside))


def inches(text: str) -> float:
    """The width of a label."""
    from matplotlib.font_manager import FontProperties
    from matplotlib.textpath import text_to_path

    return float(text_to_path.get_text_width_height_descent(text, FontProperties(), False)[0] / 72)


def shortened(text: str, room: float) -> str:
    """The label, cut in the middle if it is wider than `room` inches."""
    kept, fitted = min(len(text), 200) // 2, text
    while kept > 1 and inches(fitted) > room:
        kept -= 1
        fitted = f"{text[:kept]}…{text[-kept:]}"
    return fitted


def log_axis(axis: Any) -> None:
    """Label a logarithmic axis with numbers, since its default labels are formulas."""
    axis.set_major_formatter(lambda value, _: f"{value:,.0f}" if value >= 1 else f"{value:g}")
    axis.set_minor_formatter(lambda *_: "")


def outer_legend(
    axes: Any, handles: Sequence[Any], labels: Sequence[str], columns: int, side: str = "upper"
) -> None:
    """Add a legend where it covers nothing or, in a user's axes, where their style puts it."""
    if in_user_axes():
        axes.legend(handles, labels)
    else:
        axes.figure.legend(handles, labels, loc=f"outside {side} center", ncols=columns)


@dataclass(frozen=True)
class Drawing:
    """A figure that is yet to be drawn. In a template it stands for an image's `src`."""

    draw: Callable[[], Any]

    def saved_as(self, kind: str) -> bytes:
        """A pdf, svg or png file, in the house style."""
        import matplotlib.style

        buffer = io.BytesIO()
        # From matplotlib's defaults, so that a user's own settings change no report.
        with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
            if kind == "svg":
                warnings.filterwarnings("ignore", "Glyph .* missing from font")
            dpi = 300 if kind == "png" else "figure"
            self.draw().figure.savefig(buffer, format=kind, dpi=dpi, metadata=_UNDATED.get(kind))
        return buffer.getvalue()

    @cached_property
    def source(self) -> str:
        return "data:image/svg+xml;base64," + base64.b64encode(self.saved_as("svg")).decode()

    def __html__(self) -> str:
        return self.source


Figures = dict[str, Drawing]


def figure(draw: Callable[_Arguments, Any]) -> Callable[_Arguments, Drawing]:
    """Put off a function that draws, in `fitted_axes` or `fixed_axes`, and returns those axes."""

    @wraps(draw)
    def later(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> Drawing:
        return Drawing(partial(_drawn, later, *args, **kwargs))

    return later


def _drawn(later: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Draw through `later`, which has the function's name, so that a drawing can be pickled."""
    return later.__wrapped__(*args, **kwargs)
