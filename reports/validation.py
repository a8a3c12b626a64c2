"""The report of `validate`, `check` and `judge`."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from markupsafe import Markup

from miasuite.comparison.settling.curve import CUSTOMARY_CYCLES, Curve, Settlement
from miasuite.comparison.validation.result import Findings, ModelVerdict, Result, Validation
from miasuite.models.exact.model_reference import ModelReference
from miasuite.models.stages import is_staged
from miasuite.reports.drawing import Drawing, Figures
from miasuite.reports.graph import model_graph
from miasuite.reports.page import render
from miasuite.reports.stimulus import display_figure, stimulus
from miasuite.reports.validation_figures import (
    gaps_figure,
    letters_figure,
    settling_figure,
    words_figure,
)
from miasuite.support.assistant import aside

_POOLS_SHOWN, _MOST_POOLS = 6, 16
# For each figure, what gives its image.
Begun = dict[str, Callable[[], str]]


def begin_figures(result: Result, sampler: str | None) -> Begun:
    """Those of a result's section, which can be drawn while the next display is judged."""
    figures = _comparisons(result, _who(sampler))
    return {name: aside(Drawing.__html__, drawing) for name, drawing in figures.items()}


def validation_page(
    results: Sequence[Result], figures: Sequence[Begun], record: dict[str, Any]
) -> str:
    sampler = record["settings"].get("sampler")
    who, sections = _who(sampler), list(map(_section, results, figures))
    reference = results[0]._reference
    graph = ""
    if isinstance(reference, ModelReference):
        graph = model_graph(reference.tables.nodes, set().union(*map(_blamed, results)))
    return render(
        "validation.html", sections=sections, record=record, who=who, sampler=sampler, graph=graph
    )


def judgement_page(result: ModelVerdict) -> str:
    figures = judgement_figures(result)
    return render(
        "judgement.html",
        result=result,
        who=_who_drew(result),
        record=result._provenance,
        graph=model_graph(result._nodes, _blamed(result)),
        gaps=figures.get("gaps"),
        pools=figures["marginals"],
        settling=figures.get("settling"),
    )


def judgement_figures(result: ModelVerdict) -> Figures:
    worst = sorted(result.marginals, key=lambda pool: -pool.total_variation)[:_POOLS_SHOWN]
    who = _who_drew(result)
    marginals = {"marginals": letters_figure(worst, who, "posterior")}
    return marginals | _gaps(result, who, "posterior") | _curve(result)


def result_figures(result: Result, who: str = "draws") -> Figures:
    reference = result._reference
    return {
        **_comparisons(result, who),
        "display": display_figure(reference.display, reference.specification.font),
    }


def validation_figures(validation: Validation) -> Figures:
    """With several displays, a name starts with its display, and its place if that repeats."""
    who = _who(validation.provenance["settings"].get("sampler"))
    shown = [result.display for result in validation.results]
    figures = {}
    for place, result in enumerate(validation.results, 1):
        title = result.display + (f" ({place})" if shown.count(result.display) > 1 else "")
        for name, drawing in result_figures(result, who).items():
            figures[f"{title} {name}" if len(shown) > 1 else name] = drawing
    return figures


def settlement_figures(result: Settlement) -> Figures:
    cycles = list(range(1, len(result.kl) + 1))
    curve = Curve(cycles, result.kl, result.total_variation, result.error_bound)
    return {"settling": settling_figure(curve, result.provenance["settings"]["tolerance"], None)}


def _who(sampler: str | None) -> str:
    return {"mia": "network", None: "draws"}.get(sampler, "sampler")


def _who_drew(result: ModelVerdict) -> str:
    return "network" if "trials" in result._provenance["settings"] else "draws"


def _truth(result: Result) -> str:
    return "exact law" if is_staged(result.display) else "posterior"


def _blamed(result: Findings) -> set[str]:
    """The variables that a result names as its fault or in its next step, or else as most off."""
    if result._step is None:
        return set()
    said = [result._step.text, *(fault.where or "" for fault in result.faults)]
    for text in (" ".join(said), *(gap.label for gap in result.gaps[:1])):
        if names := set(re.findall(r"`([^`\[]+)[^`]*`", text)):
            return names
    return set()


def _gaps(result: Findings, who: str, truth: str) -> Figures:
    return {"gaps": gaps_figure(result.gaps, who, truth, result.draws)} if result.gaps else {}


def _curve(result: Findings) -> Figures:
    curve = result.settling
    return {"settling": settling_figure(curve, result.tolerance, result.cycles)} if curve else {}


def _comparisons(result: Result, who: str) -> Figures:
    words = [pool for pool in result.marginals if pool.name == "word"]
    letters = [pool for pool in result.marginals if pool.name != "word"]
    figures = {}
    if words:
        figures["words"] = words_figure(words[0], who, _truth(result), result.draws)
    if letters:
        figures["letters"] = letters_figure(letters[:_MOST_POOLS], who, _truth(result))
    return figures | _gaps(result, who, _truth(result)) | _curve(result)


def _section(result: Result, figures: Begun) -> dict[str, Any]:
    curve, gap = result.settling, None
    if curve is not None and CUSTOMARY_CYCLES in curve.cycles:
        place = curve.cycles.index(CUSTOMARY_CYCLES)
        gap = {"kl": curve.kl[place], "total_variation": curve.total_variation[place]}
    reference = result._reference
    return {
        "result": result,
        "gap": gap,
        "has_latents": bool(result._draws.latents),
        "stimulus": stimulus(reference.display, reference.specification.font),
        "truth": _truth(result),
        **dict.fromkeys(("words", "letters", "gaps", "settling")),
        **{name: Markup(image()) for name, image in figures.items()},
    }
