"""The model that is the ground truth: the standard one, or one that the user brings."""

import ast
import inspect
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any
from uuid import uuid4

from miasuite.models.backend import reading
from miasuite.support.errors import InputError, nearest
from miasuite.support.output import jsonable
from miasuite.support.progress import notice
from miasuite.support.user_code import NamedCode, PassedCode, UserCode, text_digest

STANDARD, MAX_MODELS = "standard", 12
# Values for a model's keyword arguments: a mapping, or texts such as `slope=0.5`.
Keywords = Mapping[str, Any] | Iterable[str] | None


@dataclass(frozen=True, eq=False)
class Model:
    """A function that builds a `pm.Model`, with values for its `keywords`; or a built `pm.Model`.

    `key` is new each time that a user's model is loaded, so nothing that is remembered of it
    outlasts a call. `seen` holds what has been checked or said of it, so that it is said once.
    """

    name: str
    code: UserCode = field(repr=False)
    keywords: Mapping[str, Any] = field(default_factory=dict)
    key: str = field(default_factory=lambda: uuid4().hex, repr=False)
    seen: dict[Any, Any] = field(default_factory=dict, repr=False)

    @classmethod
    def of(cls, given: Any, keywords: Keywords = None, name: str | None = None) -> "Model":
        """The model that is given as None or "standard", "FILE.py:FUNCTION", a function or a
        `pm.Model`."""
        if given is None or (isinstance(given, str) and given == STANDARD):
            model = STANDARD_MODEL
        elif isinstance(given, Model):
            model = given
        elif isinstance(given, str):
            model = cls(name or given, NamedCode.find("model", given))
        elif hasattr(given, "free_RVs"):
            model = cls(name or given.name or "a built model", PassedCode(given))
        elif callable(given):
            model = cls(name or getattr(given, "__name__", type(given).__name__), PassedCode(given))
        else:
            raise InputError(
                f"a model is FILE.py:FUNCTION, a function or a pm.Model, not {type(given).__name__}"
            )
        return model.with_keywords(keyword_values(keywords))

    def with_keywords(self, values: Mapping[str, Any]) -> "Model":
        for name, value in values.items():
            if not self.takes(name):
                known = nearest(name, [each for each in self._signature if self.takes(each)])
                raise InputError(f"the model {self.name} has no keyword {name!r}; {known}")
            try:
                json.dumps(value if isinstance(value, float) else jsonable(value), allow_nan=False)
            except (TypeError, ValueError):
                raise InputError(
                    f"{name} is recorded, so it must be finite numbers or text, not {value!r}"
                ) from None
        return replace(self, keywords={**self.keywords, **values}) if values else self

    def afresh(self) -> "Model":
        """This model with nothing remembered of it, since its data may have changed."""
        return self if self.is_standard else replace(self, key=uuid4().hex, seen={})

    def takes(self, keyword: str) -> bool:
        """Whether its function has this keyword, other than for the specification or display."""
        found = self._signature.get(keyword)
        if found is None:
            return any(each.kind is each.VAR_KEYWORD for each in self._signature.values())
        return found.kind is not found.VAR_KEYWORD and keyword not in ("specification", "display")

    @property
    def _signature(self) -> Mapping[str, inspect.Parameter]:
        return {} if self.is_built else inspect.signature(self.code.function).parameters

    @property
    def is_standard(self) -> bool:
        return self.key == STANDARD

    @property
    def is_built(self) -> bool:
        return isinstance(self.code, PassedCode) and hasattr(self.code.function, "free_RVs")

    def describe(self) -> dict[str, Any]:
        """Its part of a saved record, which is empty for the standard model."""
        if self.is_standard:
            return {}
        digest = None if self.is_built else text_digest(self.code)
        keywords = {"parameters": jsonable(self.keywords)} if self.keywords else {}
        return {"model": self.name, "model_digest": digest, **keywords}

    def notice(self, text: str) -> None:
        if text not in self.seen:
            notice(self.seen.setdefault(text, text))

    @contextmanager
    def built(self, **arguments: Any) -> Iterator[Any]:
        """The `pm.Model`, to use in this block, since PyMC may call more of the user's code.

        The arguments are passed in order, and their names serve in messages.
        """
        if self.is_standard and not arguments:
            raise InputError("the standard model needs a display: use validate, check or reference")
        with self.code.running():
            yield self.code.function if self.is_built else self._build(arguments)

    def _build(self, arguments: Mapping[str, Any]) -> Any:
        with self.code.guarded(), reading():
            try:
                inspect.signature(self.code.function).bind(*arguments.values(), **self.keywords)
            except TypeError as error:
                raise InputError(
                    f"the model {self.name} must take ({', '.join(arguments)}), and any other "
                    f"argument needs a default or --set NAME=VALUE: {error}"
                ) from None
            model = self.code.function(*arguments.values(), **self.keywords)
        if not hasattr(model, "free_RVs"):
            raise InputError(
                f"the model {self.name} must return a pm.Model, not {type(model).__name__}"
            )
        return model

    @cached_property
    def _identity(self) -> tuple[str, str]:
        return self.key, json.dumps(jsonable(self.keywords), sort_keys=True)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Model) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)


def _standard(specification: Any, display: Any) -> Any:
    from miasuite.models.pymc_model import pymc_model

    return pymc_model(specification, display)


STANDARD_MODEL = Model(STANDARD, PassedCode(_standard), key=STANDARD)


def models_of(given: Any, keywords: Keywords = None) -> list[Model]:
    """The models in a list or a mapping by name, each with those `keywords` that it has."""
    if isinstance(given, Mapping):
        models = [Model.of(each, name=str(name)) for name, each in given.items()]
    else:
        models = list(map(Model.of, given if isinstance(given, list | tuple) else [given]))
    if len(models) > MAX_MODELS:
        raise InputError(f"give up to {MAX_MODELS} models, not {len(models)}")
    models, values = models or [STANDARD_MODEL], keyword_values(keywords)
    models[-1].with_keywords(
        {name: x for name, x in values.items() if not any(each.takes(name) for each in models)}
    )
    return [
        each.with_keywords({name: x for name, x in values.items() if each.takes(name)})
        for each in models
    ]


def short_names(models: Sequence[Model]) -> list[str]:
    """A name for each model: that of its function or, if that is `model`, of its file."""
    short = [re.split(r"[/\\:]", re.sub(r"(\.py)?:model$", "", each.name))[-1] for each in models]
    names = short if len(set(short)) == len(short) else [each.name for each in models]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(
            f"the model {twice[0]} is given twice; in Python, a mapping from name to model gives "
            "each its own name"
        )
    return names


def keyword_texts(given: Iterable[str]) -> Iterator[tuple[str, str]]:
    """The two sides of each text such as `slope=0.5`."""
    for text in given if isinstance(given, Iterable) and not isinstance(given, str) else [given]:
        name, _, value = (part.strip() for part in str(text).partition("="))
        if not name.isidentifier() or not value:
            raise InputError(f"--set takes NAME=VALUE, as in slope=0.5, not {text!r}")
        yield name, value


def keyword_values(given: Keywords) -> dict[str, Any]:
    if isinstance(given, Mapping):
        return {str(name): value for name, value in given.items()}
    values: dict[str, Any] = {}
    for name, text in keyword_texts(given or ()):
        if name in values or re.fullmatch(r"[-+\d.e]+([,:][-+\d.e]+)+", text):
            raise InputError(
                f"--set gives {name} several values, and only run sweeps them; a decimal mark is "
                "a point, and a list stands in [brackets]"
            )
        values[name] = literal(text)
    return values


def literal(text: str) -> Any:
    """The number, truth value, None or list that the text spells, or else the text itself."""
    try:
        return ast.literal_eval({"true": "True", "false": "False"}.get(text.lower(), text))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        if text.startswith(tuple("[({")):
            raise InputError(
                f"--set cannot read {text} as a list; text inside one needs quotes that the shell "
                "leaves, as in --set \"words=['WORK','WORD']\", and so does text with a bracket"
            ) from None
        return text
