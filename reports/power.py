"""The tables and the report of `power`."""

from typing import Any

from miasuite.reports.page import render
from miasuite.reports.summary import Passages, SummaryTable
from miasuite.studies.audit.power import CHECKS, Power


def record_table(power: Power) -> tuple[list[str], list[list[Any]]]:
    header = ["sampler", "display", "KL", "mismatch", "match", *CHECKS.values(), "calibration"]
    calibration = {True: "fails", False: "passes", None: "not run"}
    return header, [
        [
            row.sampler,
            row.display or "each in turn",
            row.kl,
            *map(_percent, [row.mismatch, row.match, *map(row.caught_by.__getitem__, CHECKS)]),
            calibration[row.calibration_fails],
        ]
        for row in power.records
    ]


def sensitivity_table(power: Power) -> tuple[list[str], list[list[Any]]]:
    return ["draws", "cells", "smallest KL caught", "exact draws match"], [
        [row.draws, row.cells, row.smallest_kl, _percent(row.exact_matches)]
        for row in power.sensitivity
    ]


def power_page(power: Power) -> str:
    return render(
        "power.html", power=power, records=record_table(power), sensitivity=sensitivity_table(power)
    )


def _percent(share: float) -> str:
    return f"{100 * share:.1f}".removesuffix(".0") + "%"


def power_summary(power: Power) -> Passages:
    settings = power.provenance["settings"]
    yield SummaryTable(*record_table(power), brief=5, whole=True)
    yield f"Shares of {settings['repeats']:,} repeats of {settings['trials']:,} draws."
    yield SummaryTable(*sensitivity_table(power))
