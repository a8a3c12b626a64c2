"""Finished tasks on disk: a folder with the run's settings, and a file for each task.

Every file is written whole or not at all, so neither a kill nor a full disk harms an earlier one.
A task's seal is a digest of its content and of the run's settings, so a task that was damaged, or
that belongs to another run, is run again. Format 1 names a task's file `cell-*.json`.
"""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from miasuite.comparison.samplers import EXACT, PYMC
from miasuite.studies.sweep.basis import Basis
from miasuite.support.errors import InputError
from miasuite.support.output import check_format, jsonable, to_json, write_files, writing
from miasuite.support.progress import notice, progress
from miasuite.support.saving import check_outputs

# Results by (condition, item), both counted from 1.
Finished = dict[tuple[int, int], dict[str, Any]]
# A condition and items under it, by those numbers.
TaskKey = tuple[int, tuple[int, ...]]

_SETTINGS = "settings.json"
# A file may be renamed or moved between two runs: its digest stands for it.
_NAMES = ("items", "lexicon", "font")


class Checkpoint:
    """The checkpoint beside `table`, for a run with the settings of `record`, a provenance."""

    def __init__(self, table: Path, record: Mapping[str, Any]) -> None:
        self.folder = table.with_name(f"{table.name}.checkpoint")
        self._settings_file = self.folder / _SETTINGS
        self._record = {**record, "sealed": True}

    def open(self, difference: Callable[[TaskKey, Basis | None], str | None]) -> Finished:
        """What an earlier run with these settings has finished, less the tasks that are stale.

        `difference` says why a task with that basis is, or gives None.
        """
        if not self._task_files():
            return {}
        saved = self._saved_record()
        if differences := list(
            dict.fromkeys(_differences(_migrated(_compared(saved)), _compared(self._record)))
        ):
            raise InputError(
                f"{self.folder} was made with other settings ({'; '.join(differences[:4])}); "
                "repeat those to resume, choose another --out, or delete that folder to start again"
            )
        if saved.get("versions") != self._record["versions"]:
            notice(f"{self.folder} was made with other library versions; last digits may differ")
        if not saved.get("sealed"):
            notice(
                f"{self.folder} is from a release that did not tie tasks to their settings; "
                "delete it if two runs ever wrote to it at once"
            )
        self._record = saved
        return self._finished(difference)

    def start(self) -> None:
        """Write the settings, unless tasks are there that were made under them."""
        if not self._task_files():
            check_outputs([self._settings_file])
            write_files({self._settings_file: to_json(self._record).encode()})

    def save(self, key: TaskKey, rows: list[dict[str, Any]], basis: Basis | None) -> None:
        condition, items = key
        task = jsonable({"condition": condition, "items": items, "rows": rows, "basis": basis})
        text = json.dumps({**task, "seal": self._seal(task)})
        write_files({self.folder / f"cell-{condition}-{items[0]}.json": text.encode()})

    def remove(self) -> None:
        """Delete our own files, with any that a kill left half written, and the folder if empty."""
        with suppress(OSError):
            for path in [*self._task_files(), *self.folder.glob(".*.json"), self._settings_file]:
                path.unlink()
            self.folder.rmdir()

    def _saved_record(self) -> dict[str, Any]:
        try:
            saved = json.loads(self._settings_file.read_text(encoding="utf-8"))
            saved["seed"], saved["settings"].keys()
        except (OSError, ValueError, KeyError, TypeError, AttributeError):
            raise InputError(
                f"{self._settings_file} is missing or damaged; delete its folder to start again"
            ) from None
        check_format(saved, str(self._settings_file))
        return dict(saved)

    def _finished(self, difference: Callable[[TaskKey, Basis | None], str | None]) -> Finished:
        """The rows of the tasks that are not stale.

        A probe may miss in one task what it shows in another, so one difference counts for all
        the tasks that have a basis. They are deleted, or a later run would find only the others.
        """
        rows: Finished = {}
        stale: Counter[str] = Counter()
        tasks, change = list(self._tasks()), None
        with progress("finished tasks", len(tasks)) as advance:
            for _, key, _, basis in tasks:
                change = change or (difference(key, basis) if basis else None)
                advance(1)
        for path, key, found, basis in tasks:
            if cause := change if basis else difference(key, None):
                stale[cause] += len(found)
                with writing(path):
                    path.unlink()
            else:
                rows |= found
        for cause, count in stale.most_common(3):
            notice(f"{count:,} rows of {self.folder} will be run again: {cause}")
        return rows

    def _tasks(self) -> Iterator[tuple[Path, TaskKey, Finished, Basis | None]]:
        for path in self._task_files():
            with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
                task = json.loads(path.read_text(encoding="utf-8"))
                if self._is_sound(task, task.pop("seal", None)):
                    condition, items = task["condition"], tuple(task["items"])
                    rows = dict(zip(((condition, n) for n in items), task["rows"], strict=True))
                    # A task with no basis is from when `yes` rested on the likeliest words alone.
                    for row in rows.values() if "basis" not in task else ():
                        if row.get("settled") == "yes":
                            row["settled"] = "unsure"
                    yield path, (condition, items), rows, task.get("basis")
                    continue
            notice(f"{path} is damaged or from another run, so its rows will be run again")

    def _is_sound(self, task: dict[str, Any], seal: str | None) -> bool:
        if seal is not None or self._record.get("sealed"):
            return seal == self._seal(task)
        return all(_is_plausible(row, self._record["settings"]) for row in task["rows"])

    def _seal(self, task: Mapping[str, Any]) -> str:
        text = json.dumps([_compared(self._record), task], sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest()

    def _task_files(self) -> list[Path]:
        return sorted(self.folder.glob("cell-*.json"))


def _is_plausible(row: Mapping[str, Any], settings: Mapping[str, Any]) -> bool:
    """Whether a row has its columns and valid probabilities: all that an unsealed one shows."""
    needed = {"best_word", "exact_probability"}
    if not settings["exact_only"]:
        needed |= {"network_best_word", "network_probability", "cycles_run", "settled"}
    shares = (v for k, v in row.items() if k.endswith(("_probability", "_target", "_accuracy")))
    return needed <= row.keys() and all(-1e-9 <= share <= 1 + 1e-9 for share in shares)


def _compared(record: Mapping[str, Any]) -> dict[str, Any]:
    settings = {name: value for name, value in record["settings"].items() if name not in _NAMES}
    return {"seed": record["seed"], **settings}


def _migrated(settings: dict[str, Any]) -> dict[str, Any]:
    """Saved settings, less the digests that format 1 may hold of two built-in samplers."""
    digests = settings.get("sampler_digests", {}).items()
    users = {name: digest for name, digest in digests if name not in (EXACT, PYMC)}
    return settings | {"sampler_digests": users or None}


def _differences(saved: Mapping[str, Any], now: Mapping[str, Any]) -> Iterator[str]:
    for name in {**saved, **now}:
        was, value, label = saved.get(name), now.get(name), name.replace("_", " ")
        if was == value:
            continue
        if "digest" in name:
            yield f"the contents of the {label.partition(' digest')[0]} differ"
        else:
            was, value = ("not set" if each is None else each for each in (was, value))
            yield f"{label} was {was}, and is now {value}"
