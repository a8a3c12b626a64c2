"""The one way to show anything: as text, as tables in Jupyter, as figures, or as a page.

A command prints the same summary as Python does, at more length.
"""

import io
import re
import sys
import warnings
from collections.abc import Iterator
from importlib import import_module
from typing import Any

from rich.console import Console

from miasuite.reports.blocks import Block, Caveat, Table, text_table
from miasuite.reports.drawing import Figures
from miasuite.reports.page import render
from miasuite.support.errors import InputError
from miasuite.support.progress import notice, progress

# For each class: its module here, and the stem of its functions there. `STEM_summary` gives its
# blocks; it may also have `STEM_figures`, `STEM_page`, and `STEM_files` that go beside the page.
_PARTS = {
    "Display": "stimulus.display",
    "Draws": "listings.draws",
    "Font": "listings.font",
    "Lexicon": "listings.lexicon",
    "Network": "listings.network",
    "Specification": "listings.specification",
    "Stimulus": "stimulus.stimulus",
}
_REPORTS = _PARTS | {
    "Additivity": "claims.additivity",
    "Calibration": "calibration.calibration",
    "Experiment": "experiment.experiment",
    "Fit": "fit.fit",
    "LexiconReport": "listings.lexicon_report",
    "ModelVerdict": "validation.judgement",
    "Perceptron": "claims.perceptron",
    "Posterior": "posteriors.posterior",
    "PosteriorMarginals": "posteriors.marginals",
    "Power": "power.power",
    "PriorStudy": "priors.priors",
    "Reproduction": "claims.reproduction",
    "Result": "validation.verdict",
    "Sample": "listings.sample",
    "Settlement": "settling.settlement",
    "Simulation": "listings.simulation",
    "Trace": "listings.trace",
    "Validation": "validation.validation",
    "WordPosterior": "posteriors.word_posterior",
}
_ROWS, _BLOCKS = 12, 12


def _shown(result: Any, form: str, *arguments: Any) -> Any:
    """The result in that form. Classes go by name, since importing them all would load PyMC."""
    name = next(each.__name__ for each in type(result).__mro__ if each.__name__ in _REPORTS)
    module, stem = _REPORTS[name].split(".")
    function = getattr(import_module(f"{__package__}.{module}"), f"{stem}_{form}", None)
    return function(result, *arguments) if function else {}


def summary_of(result: Any) -> list[Block]:
    return list(_shown(result, "summary"))


def figures_of(result: Any) -> Figures:
    """A result's figures by name, the main one first. Nothing is drawn yet."""
    return dict(_shown(result, "figures"))


def page_of(result: Any, *arguments: Any) -> bytes:
    return str(_shown(result, "page", *arguments)).encode()


def files_of(result: Any) -> dict[str, bytes]:
    """What goes beside a result's page and its JSON, by name."""
    return dict(_shown(result, "files"))


def as_repr(result: Any) -> str:
    """One line for a part of the model, which often stands in a list or a message."""
    name = type(result).__name__
    return f"<{name} {summary_of(result)[0]}>" if name in _PARTS else f"<{name}>\n{as_text(result)}"


def print_summary(result: Any) -> None:
    """Print the summary as a command does. A paragraph is wrapped only in a terminal."""
    blocks: list[Block] = []
    for block in summary_of(result):
        if not isinstance(block, Caveat):
            blocks += block.cut(block.most) if isinstance(block, Table) else [block]
    _print(blocks, width=None if sys.stdout.isatty() else 200)


def as_text(result: Any) -> str:
    buffer = io.StringIO()
    _print(_short(result), 160, file=buffer, force_jupyter=False, force_terminal=False)
    return "\n".join(line.rstrip() for line in buffer.getvalue().rstrip().splitlines())


def _print(blocks: list[Block], width: int | None, **where: Any) -> None:
    """Print with a blank line between each two. Users' text is never read as markup."""
    console = Console(markup=False, emoji=False, highlight=False, width=width, **where)
    for place, block in enumerate(blocks):
        if place:
            console.print()
        if isinstance(block, Table):
            console.print(text_table(block.header, block.rows))
        else:
            console.print(block, soft_wrap=width is not None)


def as_html(result: Any) -> str:
    return render("summary.html", name=type(result).__name__, blocks=_short(result))


def _short(result: Any) -> list[Block]:
    blocks = summary_of(result)
    if len(blocks) > _BLOCKS:  # a conclusion stands first or last
        blocks[_BLOCKS - 2 : -1] = [f"... and {len(blocks) - _BLOCKS + 1:,} more parts"]
    short: list[Block] = []
    for block in blocks:
        if isinstance(block, Table):
            short += block.cut(None if block.whole else _ROWS, block.brief)
        else:
            short.append(block)
    return short


def plot(result: Any, axes: Any, name: str | None) -> Any:
    from matplotlib.axes import Axes

    from miasuite.reports.user_axes import draw_in

    if axes is not None and not isinstance(axes, Axes):
        raise InputError(
            f"ax must be one Matplotlib Axes, not {type(axes).__name__}; name a figure as figure="
        )
    figures = figures_of(result)
    if not figures:
        raise InputError("this result has no figure")
    if name is not None and name not in figures:
        raise InputError(f"there is no figure {name!r}; there are {', '.join(map(repr, figures))}")
    return draw_in(axes, figures[next(iter(figures)) if name is None else name])


def figure_files(result: Any, kind: str) -> Iterator[tuple[str, bytes]]:
    """Each figure's file name and content. The number keeps apart names that reduce alike."""
    figures = figures_of(result)
    if not figures:
        notice("This result has no figure to save.")
    with progress("figures", len(figures)) as advance:
        for number, (name, drawing) in enumerate(figures.items(), 1):
            stem = re.sub(r"[\W_]+", "-", name.lower())[:50].strip("-")
            file = f"{number:02}-{stem}.{kind}"
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always")
                content = drawing.saved_as(kind)
            if any("missing from" in str(each.message) for each in caught):
                notice(f"{file} has characters that its font lacks; --figures svg keeps them.")
            yield file, content
            advance(1)
