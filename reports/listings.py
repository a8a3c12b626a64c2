"""The results that have no page: those of `sample`, `trace`, `simulate` and `lexicon`."""

from __future__ import annotations

from itertools import islice
from typing import TYPE_CHECKING, Any

from miasuite.models.stimulus import is_staged
from miasuite.reports.blocks import Blocks, Table
from miasuite.studies.design.word_list import REASONS

if TYPE_CHECKING:
    from miasuite.comparison.draws.saved import Sample
    from miasuite.network.tracing import Trace
    from miasuite.studies.design.word_list import LexiconReport
    from miasuite.studies.design.simulation import Simulation

_FIRST = 5


def sample_summary(result: Sample) -> Blocks:
    after = "" if result.cycles is None else f", after {result.cycles:,} cycles"
    yield f"{result.display}: {len(result.draws):,} draws{after}."
    first = result.to_frame().head(_FIRST).to_dict("split")
    yield Table(first["columns"], first["data"])


def trace_summary(result: Trace) -> Blocks:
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


def simulation_summary(result: Simulation) -> Blocks:
    columns = result.columns.values()
    yield f"{len(next(iter(columns))):,} simulated trials"
    yield Table(list(result.columns), list(islice(zip(*columns, strict=True), _FIRST)))


def lexicon_summary(reading: LexiconReport) -> Blocks:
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
        yield "--length N shows the likeliest words of one length."
    else:
        likeliest = islice(reading.counts.items(), 10)
        rows = [(word, count, f"{reading.prior[word]:.6f}") for word, count in likeliest]
        yield Table(["word", "count", "prior"], rows)
