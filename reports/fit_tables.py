"""The tables of a fit, for the terminal and the report alike. Each is (header, rows)."""

from typing import Any

Rows = tuple[list[str], list[list[Any]]]


def ranking_table(result: dict[str, Any]) -> Rows:
    best = result["ranking"][0]
    against = {each["worse"]: each for each in result["comparison"] if each["better"] == best}
    rows = []
    for prior, fit in result["fits"].items():
        gap = against.get(prior, {})
        standing = "best" if not gap else "worse" if gap["separated"] else "tied"
        difference = [gap.get("elpd_difference", 0.0), gap.get("standard_error")]
        rows.append([prior, standing, _decimals(fit["elpd"], 1), *difference, fit["reliable"]])
    return ["prior", "standing", "elpd", "behind the best", "its SE", "reliable"], rows


def parameter_table(result: dict[str, Any]) -> Rows:
    rows = [
        [
            prior,
            name,
            *(estimate[key] for key in ("mean", "sd", "lower", "upper")),
            _decimals(estimate["r_hat"], 3),
            *(_whole(estimate[key]) for key in ("ess_bulk", "ess_tail")),
        ]
        for prior, fit in result["fits"].items()
        for name, estimate in fit["parameters"].items()
    ]
    header = ["prior", "parameter", "mean", "SD", "2.5%", "97.5%", "R-hat", "bulk ESS", "tail ESS"]
    return header, rows


def _whole(value: float | None) -> int | None:
    return None if value is None else round(value)


def _decimals(value: float | None, places: int) -> str:
    """For numbers whose first three digits say too little."""
    return "–" if value is None else f"{value:,.{places}f}"
