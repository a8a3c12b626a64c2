"""CmdStan's CSV and JAGS's CODA files. ArviZ 1 has a converter for neither."""

import io
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from miasuite.comparison.draws.guesses import first_unlike
from miasuite.support.errors import InputError
from miasuite.support.files import note_input
from miasuite.support.limits import MAX_TRIALS
from miasuite.support.progress import notice
from miasuite.support.tables.formats import file_content, unpacked
from miasuite.support.tables.grid import MAX_CELLS

_STAN_HEAD = re.compile(
    rb"(\xef\xbb\xbf)?(?=#).*^(lp__,|# *stan_version)", re.DOTALL | re.MULTILINE
)
_STAN_SETTING = re.compile(r"# *(?:num_)?(warmup|thin|save_warmup) *= *(\d{1,12}|true)\b")
_CODA_NAME = re.compile(r"(.*)(index|chain(\d+))(\.txt)", re.IGNORECASE)
# JAGS closes a run's chains in order, and file systems keep times to this many seconds.
_TICK = 2


def stan_size(path: Path) -> tuple[int, int] | None:
    """The rows and the columns, if this is CmdStan's CSV."""
    if not path.is_file():  # a pipe can be read only once
        return None
    content = _content(path)
    if not _STAN_HEAD.match(content[:20_000]):
        return None
    header = re.search(rb"\n[^#\s].*", content)
    rows = content.count(b"\n") - content.count(b"\n#") - 2  # less the first comment and the header
    return rows, header[0].count(b",") + 1 if header else 0


def stan_rows(path: Path) -> tuple[dict[str, Any], list[int]]:
    """The columns, less comments and any saved warm-up, and the line of each draw."""
    lines = _lines(_content(path))
    rows = [i for i, line in enumerate(lines) if line.strip() and not line.startswith("#")]
    warm = next((i for i, line in enumerate(lines) if line.startswith("# Adaptation term")), 0)
    header = [name.strip() for name in lines[rows[0]].split(",")] if rows else []
    kept = [i for i in rows[1:] if i > warm] if warm else rows[1 + _saved_warm_up(lines, header) :]
    if not kept:
        raise InputError(f"{path.name} has no draws after the warm-up")
    if left_out := len(rows) - 1 - len(kept):
        notice(f"{path.name}: {left_out:,} warm-up draws are left out")
    texts = _split(path, [lines[i] for i in kept], ",", len(header))
    return dict(zip(header, texts.T, strict=True)), [i + 1 for i in kept]


def _saved_warm_up(lines: Sequence[str], header: Sequence[str]) -> int:
    """The rows of warm-up by the settings, for a run in which no comment marks their end.

    That is one without adaptation, or one that stopped.
    """
    if "accept_stat__" in header and "stepsize__" not in header:
        return 0  # the fixed_param sampler has no warm-up, whatever the settings say
    found = filter(None, map(_STAN_SETTING.match, lines))
    settings = {each[1]: int(each[2].replace("true", "1")) for each in found}
    rows = -(-settings.get("warmup", 0) // (settings.get("thin") or 1))
    return rows if settings.get("save_warmup") else 0


def coda_chains(paths: Sequence[Path]) -> list[tuple[str, dict[str, Any]]]:
    """Each chain's name and columns, if these are CODA files. An index alone brings its chains."""
    names = [match for path in paths if (match := _CODA_NAME.fullmatch(path.name))]
    if len(names) < len(paths):
        return []
    indexes = {
        path: path.with_name(f"{n[1]}index{n[4]}") for path, n in zip(paths, names, strict=True)
    }
    chains = [path for path, name in zip(paths, names, strict=True) if name[3]]
    if is_found := not chains:
        for index, name in zip(paths, names, strict=True):
            found = ((_CODA_NAME.fullmatch(each.name), each) for each in index.parent.glob("*"))
            own = sorted((int(n[3]), each) for n, each in found if n and n[3] and n[1] == name[1])
            _check_ages([each for _, each in own])
            chains += [each for _, each in own]
            indexes |= {each: index for _, each in own}
    if not all(indexes[chain].is_file() for chain in chains):
        if chains and chains[0].name.upper().startswith("CODA"):
            raise InputError(
                f"{chains[0].name} needs its index, {indexes[chains[0]].name}, beside it"
            )
        return []
    entries = {index: _coda_index(index) for index in {indexes[chain] for chain in chains}}
    spans = [[last - first + 1 for _, first, last in entries[indexes[each]]] for each in chains]
    check_draws("the CODA files", sum(map(max, spans)), sum(map(sum, spans)))
    read = [_coda_chain(indexes[chain], entries[indexes[chain]], chain) for chain in chains]
    first_of: dict[Path, tuple[Path, Any]] = {}
    for chain, (_, iterations) in zip(chains, read, strict=True):
        first, expected = first_of.setdefault(indexes[chain], (chain, iterations))
        if iterations != expected:
            raise _of_another_run(chain, f"holds other iterations than {first.name}")
    for index in entries if is_found else ():
        own_chains = {
            c: each[0] for c, each in zip(chains, read, strict=True) if indexes[c] == index
        }
        if place := first_unlike(list(own_chains.values())):
            raise _of_another_run(list(own_chains)[place], "differs from the chains before it")
    return [(chain.name, columns) for chain, (columns, _) in zip(chains, read, strict=True)]


def check_draws(name: str, draws: int, texts: int = 0) -> None:
    """Refuse too many draws, or too many values as `texts`, before they are read."""
    for size, limit, unit in ((draws, MAX_TRIALS, "draws"), (texts, MAX_CELLS, "values")):
        if size > limit:
            raise InputError(f"{name}: {size:,} {unit} are over the limit of {limit:,}; thin them")


def _check_ages(chains: Sequence[Path]) -> None:
    """Refuse the last chains of an older run, which a run with fewer chains leaves in place."""
    for chain in chains[1:]:
        if chain.stat().st_mtime < chains[0].stat().st_mtime - _TICK:
            raise _of_another_run(chain, f"is older than {chains[0].name}")


def _of_another_run(chain: Path, sign: str) -> InputError:
    return InputError(
        f"{chain.name} {sign}, so it may be left from another run; name the chain files that "
        "belong together, in place of the index"
    )


def _coda_index(index: Path) -> list[tuple[str, int, int]]:
    """Each variable, with its first and last line in a chain's file."""
    entries = _split(index, _lines(_content(index)), None, 3)
    for name, first, last in entries:
        if not (first.isdecimal() and last.isdecimal() and 1 <= int(first) <= int(last)):
            raise InputError(f"{index.name} puts {name} in lines {first} to {last}")
    return [(name, int(first), int(last)) for name, first, last in entries]


def _coda_chain(
    index: Path, entries: Sequence[tuple[str, int, int]], chain: Path
) -> tuple[dict[str, Any], tuple[Any, ...]]:
    """The columns; and their length, first iteration and last."""
    content, expected = _content(chain), max(last for *_, last in entries)
    if (count := sum(not line.isspace() for line in io.BytesIO(content))) > expected:
        raise _of_another_run(chain, f"has {count:,} lines where {index.name} has {expected:,}")
    texts = _split(chain, _lines(content), None, 2)
    if len(texts) < expected:
        raise _of_another_run(chain, f"was cut short, or has fewer lines than {index.name} says")
    parts = {name: texts[first - 1 : last] for name, first, last in entries}
    iterations = {(len(own), own[0, 0], own[-1, 0]) for own in parts.values()}
    if len(iterations) > 1:
        raise InputError(f"{chain.name}: the variables were not monitored in the same iterations")
    return {name: own[:, 1] for name, own in parts.items()}, iterations.pop()


def _content(path: Path) -> bytes:
    note_input(path)
    return unpacked(path.name, file_content(path))


def _lines(content: bytes) -> list[str]:
    return content.decode("utf-8-sig", errors="replace").splitlines()


def _split(path: Path, lines: Sequence[str], separator: str | None, width: int) -> Any:
    rows = [line.split(separator) for line in lines if line.strip()]
    for row in (row for row in rows if len(row) != width):
        shown = (separator or " ").join(row)[:60]
        raise InputError(f"{path.name}: the line {shown!r} does not have {width} values")
    if not rows:
        raise InputError(f"{path.name} is empty")
    return np.array(rows, dtype=object)
