"""Reading any finite discrete PyMC model into tables, and checking them against the model."""

import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import numpy as np
import pymc as pm
from pymc.data import MinibatchOp
from pymc.model.transform.conditioning import remove_value_transforms
from pytensor.compile.mode import Mode
from pytensor.graph.replace import clone_replace
from pytensor.graph.rewriting.basic import EquilibriumGraphRewriter, node_rewriter
from pytensor.graph.rewriting.utils import rewrite_graph
from pytensor.graph.traversal import ancestors
from pytensor.tensor.elemwise import Elemwise
from pytensor.tensor.random.op import RandomVariable

from miasuite.models.exact.elimination import TooLarge
from miasuite.models.exact.factor_law import FactorLaw
from miasuite.models.exact.operations import Tracer, in_halves
from miasuite.models.exact.tables import Factor, Node, Tables, Variable, split_states, total_at
from miasuite.models.exact.tabulation import Tabulator
from miasuite.models.exact.tracing import Traced
from miasuite.support.arrays import Bools, Floats, Ints
from miasuite.support.errors import InputError, is_machine_failure
from miasuite.support.limits import MAX_COLUMNS, MAX_TABLES, MAX_VALUES

# The parameter that is the most that a count can be.
_COUNTS = {
    "Binomial": 0,
    "BetaBinomial": 0,
    "Multinomial": 0,
    "DirichletMultinomial": 0,
    "HyperGeometric": 2,
}
_UNBOUNDED = ("Poisson", "NegBinomial", "NegativeBinomial", "Geometric", "DiscreteWeibull")
# Logs of these are only safe in the forms that PyTensor's rewrites give them.
_UNSTABLE = ("Exp", "Sigmoid", "Softmax", "Erf", "Erfc")
_STABILISING = ("canonicalize", "stabilize")
# In PyTensor 2 this rewrite doubles a constant's stack trace for each variable that shares it, so
# forty equal coins take all of a machine's memory.
_RUNAWAY = "local_useless_switch"
# With more unknowns than this, PyMC may take long to make the log probability.
_MANY_UNKNOWNS = 30
_ROUNDING, _SINGLE_ROUNDING = 1e-9, 16 * float(np.finfo(np.float32).eps)
# How PyMC's checks name a count, such as the n of a Binomial, or the end of a range.
_OF_COUNTS = re.compile(r"\b(n|N|k|lower|upper)\b")
_IN_HALVES = EquilibriumGraphRewriter(
    [node_rewriter([Elemwise])(lambda _, node: in_halves(node))], max_use_ratio=10
)


class Reader:
    """One model's graph. Use it inside `without_c_compiler`."""

    def __init__(self, model: Any) -> None:
        if not isinstance(model, pm.Model):
            raise InputError(f"a model must be a pm.Model, not {type(model).__name__}")
        for variable in model.free_RVs:
            if not _is_whole(_underlying(variable).dtype):
                raise InputError(
                    f"{variable.name} is a continuous unknown, and an exact posterior needs every "
                    "unknown to be finite and discrete; fix it, observe it or put it on a grid"
                )
        data = [model.rvs_to_values[each] for each in model.observed_RVs]
        steps = ancestors([*model.basic_RVs, *model.potentials, *data])
        if any(each.owner and isinstance(each.owner.op, MinibatchOp) for each in steps):
            raise InputError(
                "the model uses pm.Minibatch, which draws other data at each evaluation, so it has "
                "no one posterior; give it all the data, without total_size"
            )
        if any(each is not None for each in model.rvs_to_transforms.values()):
            with _naming("the model"):
                model = _without_transforms(model)
        self.model, self._tabulator = model, Tabulator()
        self._trace = Tracer(self._tabulator.always)
        self._unmet: dict[str, list[tuple[str, list[Traced]]]] = {}
        for variable in model.observed_RVs:
            self._trace.known[variable] = self._trace(model.rvs_to_values[variable])
        for variable in model.free_RVs:
            with _naming(variable.name):
                traced = self._tabulator.add(self._variable(variable))
            self._trace.known[variable] = self._trace.known[model.rvs_to_values[variable]] = traced
        self.variables = tuple(self._tabulator.variables.values())

    def tables(self, blank: Bools | None = None) -> tuple[Tables, float]:
        """The tables, and the log probability that was left out of them.

        Left out are an observed variable's entries where `blank`, of the same shape, is true, if
        they are the same in every state: a place holder for what was not seen is no evidence.
        """
        terms: dict[str, list[Factor]] = {}
        left_out = 0.0
        for variable, graph in self.graphs.items():
            with _naming(variable.name):
                graph = _stable(graph) if _is_unstable([graph]) else graph
                term = self._trace(graph)
                term = self._trace(graph.sum()) if term.loose else term
                weights = np.ones(term.shape)
                is_seen = variable in self.model.observed_RVs
                if blank is not None and is_seen and term.shape == blank.shape:
                    holders = self._tabulator.total(term, 1.0 * blank)
                    if all(not each.scope and np.isfinite(each.table) for each in holders):
                        weights = np.where(blank, 0.0, 1.0)
                        left_out += sum(float(each.table) for each in holders)
                terms[variable.name] = self._tabulator.total(term, weights)
            if self._trace.unmet:
                self._unmet[variable.name], self._trace.unmet = self._trace.unmet, []
            for factor in terms[variable.name]:
                self._check_numbers(variable.name, factor)
        nodes = tuple(map(self._node, self.graphs))
        return Tables(self.variables, terms, nodes, tuple(self.model.named_vars)), left_out

    def check_parameters(self, tables: Tables) -> None:
        """Refuse parameters that are invalid in a state that the rest of the model allows.

        PyMC gives such a state probability zero, which one rounded row of a table is enough for.
        That is right only for a count out of range, such as fewer animals than were marked.
        """
        invalid: dict[str, list[tuple[str, Factor]]] = {}
        counts: list[Factor] = []
        for name, checks in self._unmet.items():
            for message, conditions in checks:
                for part, failure in (f for c in conditions for f in self._tabulator.failures(c)):
                    operands = (np.asarray(each.example).dtype for each in part.inputs)
                    if _OF_COUNTS.search(message) and all(map(_is_whole, operands)):
                        counts.append(Factor(failure.scope, np.where(failure.table, 0.0, -np.inf)))
                    else:
                        invalid.setdefault(name, []).append((message, failure))
        # A term rules out states for the others only once its own parameters have passed.
        rest = counts + [
            f for name, each in tables.terms.items() if name not in invalid for f in each
        ]
        for name, failures in invalid.items():
            for message, failure in failures:
                law = FactorLaw(self.variables, [*rest, failure])
                if law.log_total > -np.inf:
                    state = law.draw_states(1, np.random.default_rng(0))[0, list(failure.scope)]
                    where = f"where {self._state(failure.scope, state)}" if len(state) else "always"
                    raise InputError(
                        f"the parameters of {name} fail PyMC's check ({message}) {where}, and PyMC "
                        "takes that for probability zero. Normalise or clip them; to rule a state "
                        'out on purpose, add pm.Potential("no", pt.where(condition, -np.inf, 0.0))'
                    )
            rest += tables.terms[name]

    def entries_of(self, name: str) -> list[Factor]:
        """The log probability of each entry of a variable, as a table."""
        with _naming(name):
            return self._tabulator.each(self._trace(self.graphs[self.model[name]]))

    def values_of(self, name: str) -> tuple[tuple[int, ...], list[Factor]]:
        """The shape of any named quantity, and each element's value as a table."""
        with _naming(name):
            traced = self._trace(self.model[name])
            return traced.shape, [] if traced.loose else self._tabulator.each(traced)

    def check(self, tables: Tables, left_out: float, states: Ints) -> None:
        """Refuse tables that differ from the model's own log probability in any of these states."""
        mode = Mode(linker="py", optimizer="fast_compile").register((_IN_HALVES, 1000))
        if _is_unstable(list(self.graphs.values())):
            mode = mode.including(*_STABILISING)
        named = split_states(self.variables, states)
        keys = {each.name: self.model.rvs_to_values[each].name for each in self.model.free_RVs}
        points = [
            {keys[each.name]: named[each.name][i] + each.lowest for each in self.variables}
            for i in range(len(states))
        ]
        with _naming("the model"), np.errstate(all="ignore"):
            log_p = self.model.compile_logp(mode=mode.excluding(_RUNAWAY))
            theirs = np.array([log_p(point) for point in points])
        ours = total_at(tables.factors, states) + left_out
        # PyTensor works in single precision on such tables, and on literals such as 0.75.
        steps = (each for each in ancestors(list(self.graphs.values())) if each.owner)
        is_single = any(getattr(each, "dtype", None) == "float32" for each in steps)
        rounding = _SINGLE_ROUNDING if is_single else _ROUNDING
        for i in np.flatnonzero(~np.isclose(ours, theirs, rtol=rounding, atol=rounding)):
            state = self._state(range(states.shape[1]), states[i])
            raise InputError(
                f"this model cannot be read exactly: where {state}, its log probability "
                f"is {theirs[i]:.10g}, but its tables give {ours[i]:.10g}"
            )

    @cached_property
    def graphs(self) -> Mapping[Any, Any]:
        """The log probability of each variable and potential."""
        if len(self.variables) > _MANY_UNKNOWNS:
            self._check_ties()
        terms = [*self.model.basic_RVs, *self.model.potentials]
        with _naming("the model"):
            return dict(zip(terms, self.model.logp(terms, sum=False), strict=True))

    def _check_ties(self) -> None:
        """Refuse unknowns that are tied too closely, as the model itself shows.

        No distribution of PyMC's splits a parameter into its summands, but a potential is split.
        """
        for variable in self.model.basic_RVs:
            node = variable.owner
            if isinstance(node.op, RandomVariable) and not _family(node).startswith("custom"):
                with _naming(variable.name):
                    for parameter in node.op.dist_params(node):
                        try:
                            self._tabulator.check_entries(self._trace(parameter))
                        except TooLarge:  # a rewrite may drop some, as in 0 × unknown
                            (graph,) = self.model.replace_rvs_by_values([parameter])
                            self._tabulator.check_entries(self._trace(_stable(graph)))
        for potential in self.model.potentials:
            if not _is_unstable([potential], self.model.basic_RVs):  # a rewrite may split it more
                with _naming(potential.name):
                    self._tabulator.check_summands(self._trace(potential))
        self._trace.unmet = []

    @cached_property
    def _shapes(self) -> Mapping[str, tuple[int, ...]]:
        return dict(self.model.eval_rv_shapes())

    def _variable(self, variable: Any) -> Variable:
        shape = self._shapes[variable.name] if None in variable.type.shape else variable.type.shape
        lowest, highest = self._bounds(variable.name, variable.owner)
        first = len(self._tabulator.columns)
        if highest == np.inf:
            raise InputError(
                f"{variable.name} has no largest value, and an exact posterior needs every unknown "
                "to be finite; bound it with pm.Truncated"
            )
        if not 1 <= highest - lowest + 1 <= MAX_VALUES:
            raise InputError(
                f"{variable.name} has {highest - lowest + 1:,.0f} values, "
                f"and needs 1 to {MAX_VALUES:,}"
            )
        if not first < first + np.prod(shape) <= MAX_COLUMNS:
            raise InputError(
                f"{variable.name} has {int(np.prod(shape)):,} elements; each unknown needs "
                f"at least one, and the limit for all together is {MAX_COLUMNS:,}"
            )
        values = np.prod(shape) * (highest - lowest + 1)
        if (values := values + sum(each.size for each in self._tabulator.columns)) > MAX_TABLES:
            raise InputError(
                f"with {variable.name}, the unknowns have {values:,.0f} values in all, and the "
                f"limit is {MAX_TABLES:,}"
            )
        labels = tuple(map(str, range(int(lowest), int(highest) + 1)))
        is_category = _family(variable.owner) == "Categorical"
        dims = self.model.named_vars_to_dims.get(variable.name, ())
        return Variable(
            variable.name,
            tuple(map(int, shape)),
            first,
            labels,
            int(lowest),
            is_category,
            axes={dim: self.model.coords.get(dim) for dim in dims if dim},
        )

    def _bounds(self, name: str, node: Any) -> tuple[float, float]:
        """The least and the most that a draw can be, in any state of its parents."""
        family, op = _family(node), node.op
        if family == "Truncated":
            lowest, highest = self._bounds(name, op.base_rv_op.make_node(*node.inputs[:-2]))
            lower, upper = (self._range(each) for each in node.inputs[-2:])
            return np.ceil(max(lowest, lower[0])), np.floor(min(highest, upper[1]))
        if family == "PartialObserved":
            return self._bounds(name, node.inputs[0].owner)
        if family in ("Mixture", "MarginalMixture"):
            bounds = np.array([self._bounds(name, each.owner) for each in node.inputs[2:]])
            return bounds.min(), bounds.max()
        if family in _UNBOUNDED or family == "Bernoulli":
            return 0, 1 if family == "Bernoulli" else np.inf
        if family == "Categorical":
            return 0, self._trace(op.dist_params(node)[0]).shape[-1] - 1
        if family in ("DiscreteUniform", "DiracDelta"):
            parameters = op.dist_params(node)
            return self._range(parameters[0])[0], self._range(parameters[-1])[1]
        if family in _COUNTS:
            return 0, self._range(op.dist_params(node)[_COUNTS[family]])[1]
        if family == "X":
            raise InputError(f"{name} is from pymc.dims, which is not read; use pm.* with dims=")
        raise InputError(
            f"the values of {name} ({family}) cannot be listed; write it with pm.Categorical"
        )

    def _range(self, parameter: Any) -> tuple[float, float]:
        tables = [each.table for each in self._tabulator.each(self._trace(parameter))]
        return min(map(np.min, tables)), max(map(np.max, tables))

    def _node(self, variable: Any) -> Node:
        named = self.graphs
        found = ancestors(variable.owner.inputs if variable.owner else [], blockers=named)
        parents = tuple(sorted(each.name for each in found if each in named))
        if variable in self.model.potentials:
            return Node(variable.name, "potential", "Potential", parents)
        kind = "unknown" if variable in self.model.free_RVs else "observed"
        return Node(variable.name, kind, _family(variable.owner), parents)

    def _check_numbers(self, name: str, factor: Factor) -> None:
        for place in np.argwhere(~(np.atleast_1d(factor.table) < np.inf))[:1]:
            where = f" where {self._state(factor.scope, place)}" if factor.scope else ""
            value = np.atleast_1d(factor.table)[tuple(place)]
            raise InputError(f"the log probability of {name} is {value}{where}")

    def _state(self, scope: Sequence[int], indices: Floats | Ints) -> str:
        columns = (self._tabulator.columns[column] for column in scope[:12])
        return ", ".join(
            f"{c.name} = {c.variable.labels[i]}" for c, i in zip(columns, indices, strict=False)
        )


def _family(node: Any) -> str:
    """The name of PyMC's own distribution. Any other class may bear any name, so it is marked."""
    kind = type(node.op)
    name = kind.__name__.removesuffix("RV").removeprefix("_")
    is_listed = getattr(sys.modules.get(kind.__module__), kind.__name__, None) is kind
    is_pymcs = is_listed and kind.__module__.startswith(("pymc.", "pytensor."))
    return name if is_pymcs else f"custom {name}"


def _underlying(variable: Any) -> Any:
    """Before truncation or imputation. PyMC gives some truncated counts a floating type."""
    node = variable.owner
    if _family(node) == "Truncated":
        return _underlying(node.op.base_rv_op.make_node(*node.inputs[:-2]).default_output())
    return _underlying(node.inputs[0]) if _family(node) == "PartialObserved" else variable


def _is_whole(dtype: Any) -> bool:
    return np.dtype(dtype).kind in "iub"


def _without_transforms(model: Any) -> Any:
    """A copy. PyMC makes none of a model with initial values, which play no part here."""
    initial = model.rvs_to_initial_values
    model.rvs_to_initial_values = dict.fromkeys(initial)
    try:
        return remove_value_transforms(model)
    finally:
        model.rvs_to_initial_values = initial


def _is_unstable(graphs: list[Any], blockers: Any = None) -> bool:
    ops = (each.owner.op for each in ancestors(graphs, blockers) if each.owner)
    return any(type(getattr(op, "scalar_op", op)).__name__ in _UNSTABLE for op in ops)


def _stable(graph: Any) -> Any:
    return rewrite_graph(clone_replace(graph), include=_STABILISING, exclude=[_RUNAWAY])


@contextmanager
def _naming(name: str) -> Iterator[None]:
    """A graph is the user's code, so whatever fails in running it is bad input."""
    try:
        yield
    except TooLarge as error:
        raise TooLarge(f"in {name}, {error}") from None
    except InputError:
        raise
    except Exception as error:
        if is_machine_failure(error):
            raise
        cause = str(error).strip().partition("\n")[0]
        raise InputError(
            f"{name} cannot be evaluated in every state: {type(error).__name__}: {cause}"
        ) from error
