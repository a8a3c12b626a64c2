"""The base classes through which an object prints and draws itself.

They know nothing of how: the package's root hands them what does, so computing a result never
loads `reports/`.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, cast

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Summarised:
    """An object with a summary: text in a terminal, and tables in Jupyter."""

    # Gives the module that has `as_repr`, `as_text`, `as_html`, `figures_of` and `plot`.
    _presenter: ClassVar[Callable[[], Any]]

    def __init_subclass__(cls) -> None:
        # `dataclass` writes a `__repr__` for every class that has none of its own.
        cls.__repr__ = Summarised.__repr__  # type: ignore[method-assign]

    def __repr__(self) -> str:
        return str(Summarised._presenter().as_repr(self))

    def __str__(self) -> str:
        return str(Summarised._presenter().as_text(self))

    def _repr_html_(self) -> str:
        return str(Summarised._presenter().as_html(self))


class Plotted(Summarised):
    """An object that has figures too."""

    @property
    def figures(self) -> list[str]:
        """The names of its figures, the main one first."""
        return list(Summarised._presenter().figures_of(self))

    def plot(self, ax: "Axes | None" = None, *, figure: str | None = None) -> "Axes":
        """Draw one of the report's figures, in the current Matplotlib style.

        Args:
            ax: The axes to draw in. Without them, a new pyplot figure is made.
            figure: One of the names in `figures`; by default the first.

        Returns:
            The axes.
        """
        return cast("Axes", Summarised._presenter().plot(self, ax, figure))
