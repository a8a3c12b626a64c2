"""The summary of each command's result. What is slow to import waits until it is needed."""

from __future__ import annotations

from collections.abc import Callable
from itertools import count, groupby, islice
from typing import TYPE_CHECKING, Any

from miasuite.models.stages import is_staged
from miasuite.reports.blocks import Blocks, Caveat, Table

if TYPE_CHECKING:
    from miasuite.comparison.audit.calibration import Calibration
    from miasuite.comparison.audit.power import Power
    from miasuite.comparison.claims.additivity_study import Additivity
    from miasuite.comparison.claims.claim import Reproduction
    from miasuite.comparison.claims.cues import Perceptron
    from miasuite.comparison.draws.saved import Sample
    from miasuite.comparison.experiments.saved import Experiment
    from miasuite.comparison.fits.study import Fit
    from miasuite.comparison.priors.study import PriorStudy
    from miasuite.comparison.settling.curve import Settlement
    from miasuite.comparison.settling.staged import StagedSettlement
    from miasuite.comparison.validation.result import ModelVerdict, Result, Validation
    from miasuite.models.fitting.simulated import Simulation
    from miasuite.models.reading.account import Reading
    from miasuite.network.tracing import Trace

_PATTERNS, _GROUPS, _FIRST = 32, 40, 5


def _verdict(result: Result | ModelVerdict) -> Blocks:
    cause = f" ({result.cause})" if result.cause else ""
    yield f"{result.subject}: {result.verdict}{cause}"
    yield result.explanation
    kl = result.kl
    yield Table(
        ["tested", "draws", "cycles", "KL", "at least", "at most", "tolerance"],
        [
            (
                *(result.tested, result.draws, result.cycles),
                *(kl.estimate, kl.lower, kl.upper, result.tolerance),
            )
        ],
    )
    if result.advice:
        yield result.advice


def _validation(validation: Validation) -> Blocks:
    results = validation.results
    yield Table(
        ["display", "lexicon", "verdict", "cause", "cycles", "KL", "KL at most"],
        [
            (r.display, r.lexicon, r.verdict, r.cause or "", r.cycles, r.kl.estimate, r.kl.upper)
            for r in results
        ],
    )
    matches = sum(result.verdict == "match" for result in results)
    yield f"{matches} of {len(results)} match, at a tolerance of {results[0].tolerance:g} nats."
    for result in results:
        if result.rests_on != "draws" or len(results) == 1:
            yield f"{result.display}: {result.explanation} {result.advice}".rstrip()


def _sample(result: Sample) -> Blocks:
    after = "" if result.cycles is None else f", after {result.cycles:,} cycles"
    yield f"{result.display}: {len(result.draws):,} draws{after}."
    first = result.to_frame().head(_FIRST).to_dict("split")
    yield Table(first["columns"], first["data"])


def _settlement(result: Settlement) -> Blocks:
    last = len(result.kl)
    round_numbers = {step * 10**power for power in range(6) for step in (1, 2, 5)}
    shown = sorted(t for t in {*range(1, 6), *round_numbers, last} if t <= last)
    rows = [(t, result.kl[t - 1], result.total_variation[t - 1]) for t in shown]
    yield Table(["cycle", "KL (nats)", "total variation"], rows, whole=True)
    tolerance = result.provenance["settings"]["tolerance"]
    goal = f"KL falls to {tolerance / 10:g}, a tenth of the tolerance,"
    if result.cycles_needed is None:
        yield f"No cycle within reach was found at which {goal[:-1]}."
    else:
        yield f"{goal} at cycle {result.cycles_needed:,}."
    yield _accuracy_of_law(result)


def _staged_settlement(result: StagedSettlement) -> Blocks:
    """The first cycles of each stage, and its last."""
    rows = list(zip(count(1), result.shown, result.kl, result.total_variation))
    stages = [list(stage) for _, stage in groupby(rows, key=lambda row: row[1])]
    kept = [row for stage in stages for row in stage[:_FIRST] + stage[_FIRST:][-1:]]
    yield Table(["cycle", "shown", "KL (nats)", "total variation"], kept)
    likeliest = ", ".join(f"{word} {p:.3g}" for word, p in islice(result.words.items(), _FIRST))
    yield f"Distances are to the posterior of what is shown. The trial ends on {likeliest}."
    yield _accuracy_of_law(result)


def _accuracy_of_law(result: Settlement) -> str:
    return (
        f"The computed law is within {result.error_bound:.1g} of the true one in total variation."
    )


def _trace(result: Trace) -> Blocks:
    header = ["cycle", "steps", "pool", "on", "net", "softmax, top three", "goodness"]
    rows: list[list[Any]] = [
        [
            *(update.cycle, update.steps, update.pool, update.chosen, update.net_input),
            "  ".join(f"{unit} {p:.2f}" for unit, p in update.likeliest.items()),
            "" if update.goodness is None else f"{update.goodness:.2f}",
        ]
        for update in result.updates
    ]
    if is_staged(result.display):
        words = result.display.split()
        stages = zip(words[::2], words[1::2], strict=True)
        shown = [text for text, cycles in stages for _ in range(int(cycles))]
        header.insert(1, "shown")
        for row, update in zip(rows, result.updates, strict=True):
            row.insert(1, shown[max(update.cycle - 1, 0)])
    yield Table(header, rows)
    yield f"The draw is the word {result.word}, with the letters {result.letters}."


def _calibration(result: Calibration) -> Blocks:
    ranks = [(test.quantity, test.passed, test.p_value) for test in result.ranks]
    yield Table(["ranks of", "inside the band", "p"], ranks)
    if result.invariance:
        yield f"Exact draws after one cycle: {', '.join(t.verdict for t in result.invariance)}."
    if result.balance:
        rows = [(b.update, b.imbalance, b.drift, b.passed) for b in result.balance]
        yield Table(["update", "imbalance", "drift", "as it should be"], rows)
    at = f" at {result.cycles:,} cycles" if result.cycles else ""
    yield f"No fault was found{at}." if result.passed else f"The sampler is not calibrated{at}."


def _power(power: Power) -> Blocks:
    from miasuite.reports.power import record_table, sensitivity_table

    settings = power.provenance["settings"]
    yield Table(*record_table(power), brief=5, whole=True)
    yield f"Shares of {settings['repeats']:,} repeats of {settings['trials']:,} draws."
    yield Table(*sensitivity_table(power))


def _priors(study: PriorStudy) -> Blocks:
    from miasuite.reports.prior_tables import accuracy_table, flip_sentence, outcome_table

    yield study.conclusion
    yield Table(*outcome_table(study.results, study.compares))
    yield f"KL and Bayes factors are against {study.priors[0]}."
    for contrast in study.displays:
        if contrast.sensitivity:
            yield f"{contrast.display}: {flip_sentence(contrast.sensitivity)}"
    for length in dict.fromkeys(row.length for row in study.accuracy):
        yield f"Correct reports of the best word, on simulated {length}-letter displays:"
        yield Table(*accuracy_table(study.accuracy, length, "best word"))


def _fit(result: Fit) -> Blocks:
    from miasuite.reports.fit_tables import accuracy_table, parameter_table, ranking_table

    yield result.conclusion
    warnings = [f"Prior {n}: {each}" for n, fit in result.fits.items() for each in fit.warnings]
    if warnings:
        yield Caveat("\n".join(warnings))
    best = result.ranking[:1]
    tables = (ranking_table(result), parameter_table(result), accuracy_table(result, best))
    yield from (Table(header, rows) for header, rows in tables if rows)


def _simulation(result: Simulation) -> Blocks:
    columns = result.columns.values()
    yield f"{len(next(iter(columns))):,} simulated trials"
    yield Table(list(result.columns), list(islice(zip(*columns, strict=True), _FIRST)))


def _reading(reading: Reading) -> Blocks:
    from miasuite.models.reading.word_list import REASONS

    lines = [f"{reading.lexicon}: {reading.rows:,} rows"]
    for name, value in reading.detected.items():
        if not name.endswith("_found") and value != 0:
            how = reading.detected.get(f"{name}_found")
            shown = ", ".join(value) if isinstance(value, list) else value or "none"
            lines.append(f"  {name.replace('_', ' ')}: {shown}{f' (found {how})' if how else ''}")
    yield "\n".join(lines)
    fates = [(reading.kept, "kept as words", ", ".join(islice(reading.counts, _FIRST)))]
    if reading.repeats:
        fates.append((reading.repeats, "merged with an earlier row of the same word", ""))
    for reason, skipped in reading.skipped.items():
        examples = ", ".join(repr(example[:24])[1:-1] for example in skipped.examples if example)
        fates.append((skipped.rows, f"skipped: {REASONS[reason]}", examples))
    yield Table(["rows", "what became of them", "for example"], fates)
    if reading.length is None:
        yield Table(["length", "words"], list(reading.kept_by_length.items()))
    else:
        likeliest = islice(reading.counts.items(), 10)
        rows = [(word, count, f"{reading.prior[word]:.6f}") for word, count in likeliest]
        yield Table(["word", "count", "prior"], rows)


def _experiment(experiment: Experiment) -> Blocks:
    from miasuite.reports import experiment_tables as tables
    from miasuite.reports.experiment_opening import opening

    subject, findings = opening(experiment)
    yield "\n".join([f"{subject}:", *(f"  {name}: {each}" for name, each in findings.items())])
    yield f"Mean ± standard error over {tables.units_of(experiment)} (Monte Carlo standard error)"
    measure = next(iter(tables.measures_of(experiment.summary).values()))
    yield Table(*tables.summary_table(experiment, measure), most=_GROUPS)


def _reproduction(result: Reproduction) -> Blocks:
    rows = [(name, claim.title, claim.verdict) for name, claim in result.claims.items()]
    yield Table(["name", "claim", "verdict"], rows, whole=True)


def _additivity(result: Additivity) -> Blocks:
    first, second = result.letters
    yield f"{result.network}: {result.verdict}. {result.explanation}"
    yield f"log p({first}) / p({second}), by the features that favour {first} (+) or {second} (-)"
    yield Table(*result.table())


def _perceptron(result: Perceptron) -> Blocks:
    yield result.explanation
    yield from map(Caveat, result.warnings)
    yield Table(*result.weights_table())
    yield Table(*result.patterns_table(), most=_PATTERNS)


RESULTS: dict[str, Callable[[Any], Blocks]] = {
    "Additivity": _additivity,
    "Calibration": _calibration,
    "Experiment": _experiment,
    "Findings": _verdict,
    "Fit": _fit,
    "Perceptron": _perceptron,
    "Power": _power,
    "PriorStudy": _priors,
    "Reading": _reading,
    "Reproduction": _reproduction,
    "Sample": _sample,
    "Settlement": _settlement,
    "Simulation": _simulation,
    "StagedSettlement": _staged_settlement,
    "Trace": _trace,
    "Validation": _validation,
}
