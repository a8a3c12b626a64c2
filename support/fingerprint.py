"""A digest of a user's function: its code, and the values and other code that it refers to."""

import dis
import hashlib
import pickle
import sys
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

from miasuite.support.own_modules import is_users_module
from miasuite.support.reads import is_unseen, unseen_in


def fingerprint(function: Any) -> str | None:
    """None if it refers to something whose state cannot be read, such as an open connection, or to
    a library whose reads cannot be seen."""
    digest = hashlib.sha256()
    pickler = _Describer(SimpleNamespace(write=digest.update), protocol=4)
    pickler.fast = True  # equal values then give equal bytes, whether or not they are one object
    pickler.met = {}
    try:
        pickler.dump(function)
    except Exception:
        return None
    return digest.hexdigest()


class _Describer(pickle.Pickler):
    """Pickle gives code by its name alone. This gives a user's code by its content."""

    met: dict[int, Any]

    def persistent_id(self, item: Any) -> Any:
        if isinstance(item, set | frozenset):  # whose order differs between processes
            return sorted(map(str, map(fingerprint, item)))
        if isinstance(item, CodeType):
            if any(unseen_in(item)):
                raise pickle.PicklingError
            return item.co_code, item.co_consts, item.co_names
        if isinstance(item, property | staticmethod | classmethod):
            return [item.fget if isinstance(item, property) else item.__func__]
        is_code = isinstance(item, ModuleType | FunctionType | type)
        if not is_code:
            return [vars(item)["__wrapped__"]] if hasattr(type(item), "cache_info") else None
        if id(item) in self.met:
            return list(self.met).index(id(item))
        self.met[id(item)] = item
        home = item.__name__ if isinstance(item, ModuleType) else item.__module__
        is_library = home != "__main__" and not is_users_module(sys.modules.get(home))
        if is_library and is_unseen(home):
            raise pickle.PicklingError
        if isinstance(item, FunctionType):
            # A library's function may close over a user's values, as a decorator's does.
            closed = [cell.cell_contents for cell in item.__closure__ or ()]
            if is_library:
                return home, item.__qualname__, closed
            names = dict.fromkeys(_names(item.__code__))
            used = {name: item.__globals__[name] for name in names if name in item.__globals__}
            return item.__code__, item.__defaults__, item.__kwdefaults__, vars(item), closed, used
        if is_library:
            return home, item.__name__
        own = {
            name: value
            for name, value in sorted(vars(item).items())
            if callable(value) or not name.startswith(("__", "_abc_"))
        }
        return own, getattr(item, "__bases__", ())


def _names(code: CodeType) -> Iterator[str]:
    """The globals that it loads, and those of the functions that it defines."""
    steps = dis.get_instructions(code)
    yield from (each.argval for each in steps if each.opname in ("LOAD_GLOBAL", "LOAD_NAME"))
    for each in code.co_consts:
        if isinstance(each, CodeType):
            yield from _names(each)
