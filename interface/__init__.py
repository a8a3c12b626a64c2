"""Test whether a neural network samples from the Bayesian posterior.

The stub beside this file lists the public names. Each is imported when first used, so that
`miasuite --help` does not wait for PyMC.
"""

from miasuite.support import presenting as _presenting


def _showing() -> object:
    from miasuite.reports import showing

    return showing


_presenting.Summarised._presenter = _showing


def __getattr__(name: str) -> object:
    return _attach()[name] if name == "__all__" else _attach()["__getattr__"](name)


def __dir__() -> list[str]:
    return list(_attach()["__all__"])


def _attach() -> dict:
    """Put lazy_loader's hooks in the place of these. Loading it at once would delay `cli.main`."""
    import lazy_loader

    hooks = lazy_loader.attach_stub(__name__, __file__)
    globals().update(zip(("__getattr__", "__dir__", "__all__"), hooks, strict=True))
    return globals()
