"""A model that the user brings: a function that builds it, named or given, or a built one."""

import hashlib
import inspect
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from miasuite.support.errors import InputError
from miasuite.support.progress import notice
from miasuite.support.reads import Reads
from miasuite.support.user_code import Named

STANDARD, MAX_MODELS = "standard", 12


@dataclass(frozen=True, eq=False)
class UserModel:
    """`source` is a `Named` function, a function, or a `pm.Model`."""

    name: str
    source: Any = field(repr=False)
    # What has been settled or said about it in this call, so that it is said once.
    seen: dict[Any, Any] = field(default_factory=dict, repr=False)

    @classmethod
    def of(cls, given: Any, name: str | None = None) -> "UserModel":
        if isinstance(given, UserModel):
            return given
        if isinstance(given, str):
            return cls(name or given, Named.find("model", given))
        if hasattr(given, "free_RVs"):
            return cls(name or given.name or "a built model", given)
        if not callable(given):
            raise InputError(
                f"a model is FILE.py:FUNCTION, a function or a pm.Model, not {type(given).__name__}"
            )
        return cls(name or getattr(given, "__name__", type(given).__name__), given)

    @property
    def is_built(self) -> bool:
        return hasattr(self.source, "free_RVs")

    @cached_property
    def reads(self) -> Reads:
        return self.source.reads if isinstance(self.source, Named) else Reads()

    @property
    def digest(self) -> str | None:
        """Of the file or of the function's text, where that can be had."""
        text = getattr(self.source, "source", None)
        if text is None and not self.is_built:
            with suppress(OSError, TypeError):
                function = self.source.function if isinstance(self.source, Named) else self.source
                text = inspect.getsource(function).encode()
        return None if text is None else hashlib.sha256(text).hexdigest()[:16]

    def describe(self) -> dict[str, Any]:
        return {"model": self.name, "model_digest": self.digest}

    def notice(self, text: str) -> None:
        if text not in self.seen:
            notice(self.seen.setdefault(text, text))

    @contextmanager
    def built(self, **arguments: Any) -> Iterator[Any]:
        """The `pm.Model`, to use in this block, since PyMC may call more of the user's code."""
        with self.source.running() if isinstance(self.source, Named) else self.reads.watching():
            yield self.build(**arguments)

    def build(self, **arguments: Any) -> Any:
        """The `pm.Model`. The arguments are passed in order, and their names serve in messages."""
        if self.is_built:
            return self.source
        from miasuite.models.exact.factors import reading

        is_named = isinstance(self.source, Named)
        with self.source.guarded() if is_named else nullcontext(), reading():
            function = self.source.function if is_named else self.source
            try:
                inspect.signature(function).bind(*arguments.values())
            except TypeError as error:
                raise InputError(
                    f"the model {self.name} must take ({', '.join(arguments)}): {error}"
                ) from None
            model = function(*arguments.values())
        if not hasattr(model, "free_RVs"):
            raise InputError(
                f"the model {self.name} must return a pm.Model, not {type(model).__name__}"
            )
        return model


def model_of(given: Any, name: str | None = None) -> UserModel | None:
    """None for the standard model."""
    return None if given is None or given == STANDARD else UserModel.of(given, name)


def models_of(given: Any) -> list[UserModel | None]:
    """From one model, a list of them, or a mapping from name to model."""
    if isinstance(given, Mapping):
        models = [model_of(each, str(name)) for name, each in given.items()]
    else:
        models = list(map(model_of, given if isinstance(given, list | tuple) else [given]))
    if len(models) > MAX_MODELS:
        raise InputError(f"give up to {MAX_MODELS} models, not {len(models)}")
    return models or [None]
