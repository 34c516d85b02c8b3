"""Makes a random program from a seed."""

import functools
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from corpuslib.target import Target

from ..host import operations
from ..host.operations import Operation
from ..host.types import F16, F32, F64, I1, I8, I16, I32, I64, I128, Type
from . import control, cross_lane, data
from .digest import mix
from .model import Body, Constant, Function, Operand, Program, Statement, Variable

# Each program uses a random subset: a fault that needs two features is likelier where the others are absent.
FEATURES = ("calls", "gotos", "whole-wave", "cross-lane", "memory", "atomics", "integers", "floats", "vectors")
_TYPES = {
    "integers": (I8, I16, I16, I64, I64, I64, I128, Type(7), Type(24), Type(33), Type(48), Type(96)),
    "floats": (F16, F32, F32, F64),
    "vectors": (I8.vector(4), I16.vector(2), I16.vector(3), I32.vector(2), I32.vector(4), I64.vector(2)),
}
_FLOAT_VECTORS = (F16.vector(2), F16.vector(4), F32.vector(2), F32.vector(3))
INPUT_WORDS = 512
# Bounds how often a statement may run, to keep each program cheap.
MAX_REPEATS = 16
# These expand to hundreds of instructions on wide types, or are slow on the host.
_COSTLY = ("udiv", "urem", "sdiv", "srem", "fma", "uitofp", "sitofp", "fptoui", "fptosi", "umul", "smul", "round")
_COMMON = ("add", "sub", "xor", "and", "or", "mul", "select", "shl", "lshr", "fadd", "fmul", "fneg", "zext", "trunc")


@dataclass(frozen=True)
class Place:
    """What the statements around a new one allow."""

    depth: int = 0
    repeats: int = 1
    divergent: bool = False
    # Whether it is known which lanes run together.
    converged: bool = True
    loops: tuple[control.Loop, ...] = ()


@functools.cache
def _operations_by_result(types: frozenset[Type]) -> dict[Type, list[Operation]]:
    """The operations among some types, each repeated by its weight."""
    ordered = sorted(types, key=str)
    table: dict[Type, list[Operation]] = {t: [] for t in ordered}
    for source in ordered:
        converting = [operation for result in ordered for operation in operations.conversions(source, result)]
        for operation in (*operations.operations_on(source).values(), *converting):
            if types.issuperset((operation.result, *operation.operands)):
                family = operation.name.partition(".")[0]
                table[operation.result] += [operation] * (1 if family in _COSTLY else 12 if family in _COMMON else 3)
    return table


class FunctionGenerator:
    """Fills one function's body: it reads its inputs, runs random statements, and hashes all its variables."""

    def __init__(self, rng: random.Random, features: Sequence[str], types: Sequence[Type], function: Function,
                 callees: Sequence[Sequence[Function]]) -> None:
        self._rng, self._features, self._function, self._callees = rng, features, function, callees
        self._types = types
        self._operations = _operations_by_result(frozenset(types))
        self._is_kernel = function.name == "main"
        self._variables: dict[tuple[Type, bool], list[Variable]] = {}
        # Never assigned again, so truly uniform: fit for `inreg` arguments.
        self._fixed = {t: Variable(t, True) for t in (I1, I32)}
        self._budget = 0

    def fill(self, variables: int, statements: int) -> None:
        rng, body = self._rng, self._function.body
        uniform_share, boolean_share = rng.choice((0.1, 0.4, 0.4, 0.9)), rng.choice((0.1, 0.2, 0.2, 0.7))
        fresh = [Variable(t, uniform) for t in self._types for uniform in (False, True)]
        fresh += [Variable(I1 if rng.random() < boolean_share else rng.choice((I32, I32, rng.choice(self._types))),
                           rng.random() < uniform_share) for _ in range(variables)]
        body += [data.Input(variable, rng.randrange(INPUT_WORDS - data.MAX_ITEMS))
                 for variable in (*self._fixed.values(), *fresh)]
        live = [*fresh, *self._function.parameters]
        for variable in live:
            self._variables.setdefault((variable.type, variable.uniform), []).append(variable)
        self._budget = statements
        while self._budget > 0:
            body.append(self._statement(Place()))
        if self._is_kernel:
            body += [data.Share(self._variable(I32, False), space, self._operand(I32, False))
                     for space in (data.GLOBAL, data.LDS) if {"memory", "atomics"} & set(self._features)]
        self._finish(live)

    def _finish(self, live: Sequence[Variable]) -> None:
        result, digest = self._function.result, Variable(I32)
        for variable in self._rng.sample(live, len(live)):
            self._function.body.append(data.Assign(digest, mix(variable.type), [digest, variable]))
        if result.type == I32:
            self._function.body.append(data.Assign(result, operations.operations_on(I32)["freeze"], [digest]))
        elif converting := operations.conversions(I32, result.type):
            self._function.body.append(data.Assign(result, converting[0], [digest]))
        else:
            self._function.body.append(self._assign(Place(), result))

    def _variable(self, t: Type, uniform: bool) -> Variable:
        return self._rng.choice(self._variables[t, uniform])

    def _operand(self, t: Type, uniform: bool, constant_share: float = 0.15) -> Operand:
        if self._rng.random() < constant_share:
            small = t == t.element and not t.format and self._rng.random() < 0.4
            return Constant(t, self._rng.randrange(40) & t.mask if small else self._rng.choice(t.boundary_values()))
        return self._variable(t, uniform or self._rng.random() < 0.25)

    def _target(self, t: Type, place: Place) -> Variable:
        """Under a divergent branch, uniform variables are mostly left alone, so that some stay uniform."""
        pool = self._variables[t, False] + self._variables[t, True] * (not place.divergent or self._rng.random() < 0.1)
        return self._rng.choice(pool)

    def _body(self, place: Place, least: int = 1) -> Body:
        inner = replace(place, depth=place.depth + 1)
        length = self._rng.randint(least, 6)
        return [self._statement(inner) for index in range(length) if self._budget > 0 or index < least]

    def _statement(self, place: Place) -> Statement:
        self._budget -= 1
        has, nests = self._features.__contains__, place.depth < 5 and self._budget > 0
        repeats = nests and place.repeats * 4 <= MAX_REPEATS
        makers: list[tuple[Callable[[Place], Statement], float]] = [
            (self._assign, 20), (self._branch, 4 * nests), (self._loop, 2 * repeats),
            (self._jump, 3 * bool(place.loops)), (self._return, 0.5 * (not self._is_kernel)),
            (self._gotos, 1.5 * (repeats and has("gotos"))),
            (self._call, 2 * (bool(self._callees) and place.repeats <= 4)),
            (self._whole_wave, 1.5 * (has("whole-wave") and place.converged)),
            (self._cross_lane, 2 * (has("cross-lane") and place.converged)),
            (self._access, 4 * has("memory")), (self._accumulate, 1.5 * has("atomics")),
            (self._share, has("memory") and self._is_kernel and place.depth == 0),
        ]
        return self._rng.choices([maker for maker, _ in makers], [weight for _, weight in makers])[0](place)

    def _assign(self, place: Place, result: Variable | None = None) -> Statement:
        result = result or self._target(self._rng.choice((I32, I1, *self._types, *self._types[2:])), place)
        operation = self._rng.choice(self._operations[result.type])
        return data.Assign(result, operation, [self._operand(t, result.uniform, 0.25 if index else 0.04)
                                               for index, t in enumerate(operation.operands)])

    def _condition(self, t: Type = I1) -> Variable:
        return self._variable(t, self._rng.random() < 0.4)

    def _choice(self, required: Sequence[int], destinations: int) -> control.Choice:
        """A choice that can reach each of the required destinations."""
        length = max(len(required), self._rng.choice((2, 2, 2, 3, 5, 8)))
        table = [*required, *(self._rng.randrange(destinations) for _ in range(length - len(required)))]
        self._rng.shuffle(table)
        return control.Choice(self._condition(I1 if length == 2 else I32), table)

    def _branch(self, place: Place) -> Statement:
        arms = self._rng.choice((2, 2, 2, 2, 3, 5))
        choice = self._choice(range(arms), arms)
        inner = replace(place, divergent=place.divergent or not _is_uniform(choice.selector))
        return control.Branch(choice, [self._body(inner) if arm == 0 or self._rng.random() < 0.6 else []
                                       for arm in range(arms)])

    def _loop(self, place: Place) -> Statement:
        limit = self._condition(I32)
        place = replace(place, divergent=place.divergent or not limit.uniform)
        loop = control.Loop(self._target(I32, place), limit, [])
        loop.body = self._body(replace(place, repeats=place.repeats * 4, loops=(*place.loops, loop)), least=2)
        return loop

    def _jump(self, place: Place) -> Statement:
        return control.Jump(self._condition(), (self._rng.choice(place.loops), self._rng.choice(("break", "continue"))))

    def _return(self, _: Place) -> Statement:
        return control.Return(self._condition(), self._operand(self._function.result.type, False))

    def _gotos(self, place: Place) -> Statement:
        count = self._rng.choice((2, 3, 4, 6, 12))
        inner = replace(place, depth=max(place.depth, 3), repeats=place.repeats * 4, divergent=True, converged=False)
        return control.Gotos(self._choice([0], count), [self._body(inner)[:3] for _ in range(count)],
                             [self._choice([number + 1], count + 1) for number in range(count)],
                             self._rng.randint(2, 8))

    def _call(self, place: Place) -> Statement:
        family = [callee for callee in self._rng.choice(self._callees) if place.converged or not callee.convergent]
        if not family:
            return self._assign(place)
        self._budget -= 3
        callees = self._rng.sample(family, self._rng.randint(1, len(family)))
        self._function.convergent |= any(callee.convergent for callee in callees)
        arguments = [self._fixed[parameter.type] if parameter.uniform else self._operand(parameter.type, False)
                     for parameter in callees[0].parameters]
        return control.Call(self._variable(callees[0].result.type, False), callees, self._condition(I32), arguments)

    def _whole_wave(self, place: Place) -> Statement:
        self._function.convergent = True
        scan = self._rng.random() < 0.3
        return cross_lane.WholeWave(self._variable(I32, False) if scan else self._target(I32, place),
                                    self._operand(I32, False), self._rng.choice(cross_lane.REDUCTIONS), scan)

    def _cross_lane(self, place: Place) -> Statement:
        self._function.convergent = True
        source, per_lane = self._operand(I32, False, 0), self._variable(I32, False)
        return self._rng.choice((
            cross_lane.FirstLane(self._target(I32, place), source),
            cross_lane.Ballot(self._target(I32, place), self._operand(I1, False)),
            cross_lane.RowShift(per_lane, source, self._rng.randint(1, 15)),
            cross_lane.Permute(per_lane, source, self._rng.randint(1, 31))))

    def _access(self, _: Place) -> Statement:
        space = self._rng.choice((data.GLOBAL, data.LDS, data.PRIVATE))
        atomic = "atomics" in self._features and space != data.PRIVATE and self._rng.random() < 0.3
        kind = self._rng.choice(list(data.UPDATES) if atomic else ["load", "store"])
        return data.Access(self._variable(I32, False), kind, space, self._rng.random() < 0.2,
                           self._operand(I32, False, 0.4), self._operand(I32, False))

    def _accumulate(self, _: Place) -> Statement:
        return data.Accumulate(self._rng.choice(list(data.COMMUTING)), self._rng.choice((data.GLOBAL, data.LDS)),
                               self._operand(I32, False))

    def _share(self, _: Place) -> Statement:
        return data.Share(self._variable(I32, False), self._rng.choice((data.GLOBAL, data.LDS)), self._condition(I32))


def _is_uniform(operand: Operand) -> bool:
    return isinstance(operand, Constant) or operand.uniform


def _choose_types(rng: random.Random, features: Sequence[str]) -> list[Type]:
    chosen = [rng.choice(choices) for feature, choices in _TYPES.items() if feature in features
              for _ in range(1 if feature == "vectors" else 2)]
    if {"floats", "vectors"} <= set(features):
        chosen.append(rng.choice(_FLOAT_VECTORS))
    related = [other for t in chosen if t.count for other in (t.element, t.integer(1))]
    return list(dict.fromkeys([I1, I32, *chosen, *related]))


def _inputs(rng: random.Random) -> bytes:
    """Random words, mixed with boundary values and floats of everyday size."""
    edges = I32.pack(I32.boundary_values()) + F32.pack(F32.boundary_values()) + F64.pack(F64.boundary_values())
    words = [edges[start:start + 4] for start in range(0, len(edges), 4)]
    makers: list[Callable[[], bytes]] = [
        lambda: rng.randbytes(4), lambda: rng.randbytes(4), lambda: rng.choice(words),
        lambda: F32.pack([rng.uniform(-9, 9)])]
    return b"".join(rng.choice(makers)() for _ in range(INPUT_WORDS))


def _function_family(rng: random.Random, number: int, types: Sequence[Type]) -> list[Function]:
    """Functions of one signature, which a call may choose among."""
    shapes = [(rng.choice((I1, I32, *types)), False) for _ in range(rng.choice((1, 2, 4, 6, 6, 36)))]
    shapes += [(rng.choice((I1, I32, I32)), True) for _ in range(rng.choice((0, 0, 1, 3)))]
    rng.shuffle(shapes)
    result, convention = rng.choice((I1, I32, I32, rng.choice(types))), rng.choice(("ccc", "fastcc", "fastcc"))
    return [Function(f"f{number}_{member}", [Variable(*shape) for shape in shapes], Variable(result),
                     rng.choice(("internal", "hidden")), convention) for member in range(rng.choice((1, 1, 2, 3)))]


def generate(rng: random.Random, target: Target, allowed: Sequence[str] = FEATURES) -> tuple[Program, list[str]]:
    """A program, and the features that it was made with."""
    features = [feature for feature in FEATURES if rng.random() < 0.4 and feature in allowed]
    types = _choose_types(rng, features)
    families: list[list[Function]] = []
    for number in range(rng.randint(1, 2) if "calls" in features else 0):
        family = _function_family(rng, number, types)
        for function in family:
            FunctionGenerator(rng, features, types, function, list(families)).fill(
                rng.choice((0, 0, 2, 6, 6, 50)), rng.randint(1, 12))
        families.append(family)
    kernel = Function("main", [], Variable(I32), body=[data.ClearLds()] * bool({"memory", "atomics"} & set(features)))
    FunctionGenerator(rng, features, types, kernel, families).fill(
        rng.choice((0, 2, 4, 8, 8, 16, 30, 60, 120, 300)), rng.choice((10, 25, 50, 90)))
    items = rng.choice((target.wave_size, target.wave_size - 9, target.wave_size + 7))
    return Program(target, items, _inputs(rng), kernel), features
