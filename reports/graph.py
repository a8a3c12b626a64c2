"""A model's graph, laid out in rows for an SVG picture. It needs no Graphviz."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from graphlib import TopologicalSorter

import numpy as np
from markupsafe import Markup

from miasuite.models.exact.tables import Node
from miasuite.reports.page import render

MOST_NODES = 60
_HEIGHT, _ROW, _GAP, _LETTER, _LONGEST = 36, 76, 22, 7.4, 24


@dataclass
class _Box:
    """A node's place, or with no node a point that an arrow passes through."""

    node: Node | None
    row: int
    above: list["_Box"]
    x: float = 0.0

    @property
    def label(self) -> str:
        name = self.node.name if self.node else ""
        return name if len(name) <= _LONGEST else name[: _LONGEST - 1] + "…"

    @property
    def width(self) -> float:
        if self.node is None:
            return 0
        return 22 + _LETTER * max(len(self.label), 0.8 * len(self.node.distribution))

    @property
    def y(self) -> float:
        return 4 + self.row * _ROW


def model_graph(nodes: Sequence[Node], marked: Collection[str] = ()) -> Markup:
    """The graph as SVG, with parents above their children and the `marked` nodes standing out.
    A large model shows its first nodes only."""
    named = {node.name: node for node in nodes}
    order = list(TopologicalSorter({n.name: n.parents for n in nodes}).static_order())[:MOST_NODES]
    boxes: dict[str, _Box] = {}
    everything, paths = [], []
    for node in (named[name] for name in order):
        row = 1 + max((boxes[parent].row for parent in node.parents), default=-1)
        box = boxes[node.name] = _Box(node, row, [])
        for parent in node.parents:
            path = [boxes[parent]]
            for between in range(path[0].row + 1, row):
                path.append(_Box(None, between, [path[-1]]))
            box.above.append(path[-1])
            everything += path[1:]
            paths.append([*path, box])
        everything.append(box)

    rows = 1 + max(box.row for box in everything)
    for row in range(rows):
        _place([box for box in everything if box.row == row])
    left = min(box.x - box.width / 2 for box in everything) - 4
    width = max(box.x + box.width / 2 for box in everything) + 4 - left
    return Markup(
        render(
            "graph.html",
            boxes=boxes.values(),
            arrows=map(_arrow, paths),
            view=(round(left), 0, round(width), (rows - 1) * _ROW + _HEIGHT + 8),
            height=_HEIGHT,
            marked=[name for name in boxes if name in marked],
            left_out=len(nodes) - len(boxes),
        )
    )


def _place(row: list[_Box]) -> None:
    """Put each box under the middle of its parents, then push them apart."""
    wanted = [float(np.mean([each.x for each in box.above] or [0])) for box in row]
    edge = -np.inf
    for i in np.argsort(wanted, kind="stable"):
        row[i].x = max(wanted[i], edge + _GAP + row[i].width / 2)
        edge = row[i].x + row[i].width / 2
    drift = float(np.mean([box.x for box in row]) - np.mean(wanted))
    for box in row:
        box.x -= drift


def _arrow(path: Sequence[_Box]) -> str:
    """The points of an arrow, which lands on the side of its child that it comes from."""
    *earlier, last = path
    points = [(box.x, y) for box in earlier for y in (box.y, box.y + _HEIGHT)][1:]
    room = max(last.width / 2 - 16, 0)
    points.append((last.x + float(np.clip((earlier[-1].x - last.x) / 4, -room, room)), last.y - 1))
    return " ".join(f"{x:.0f},{y:.0f}" for x, y in points)
