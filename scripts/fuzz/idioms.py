"""Expressions of the shapes that folds and selection look for, and near misses of them.

An idiom is a nested list of an operation and its operands.

    a|b        either operation; `cmp` is any comparison, and `bit` any logic
    ?          unsigned or signed, the same throughout: ?min, icmp.?lt, ?ext, ?shr
    name:type  a conversion to the idiom's own type (`same`), or a `narrow`, `wide`, `int` or `long` one; `to` is any
    x y z      values of the idiom's type, of which something is often known
    h i        a narrow value, and an i32
    k ~k       any constant, and the complement of the last one
    s ~s       a shift count, and the width less the last one; `s8` counts whole bytes
    m b p tie  a low mask, a byte's mask, a power of two, and an integer midway between two floats
"""

import functools
import re
from collections.abc import Mapping, Sequence

from ..host.operations import conversions, operations_on
from ..host.types import BF16, F16, F32, F64, I1, Type, Value
from .expressions import Expression
from .pool import Pool, random_value, tie
from .values import Constant

_INTEGER_IDIOMS = """
    (xor z (and x (xor y z)))
    (or|xor|add (and x y) (and (xor x -1) z))
    (or|xor|add (and x k) (and y ~k))
    (or|xor|add (and x y) (and z (or|xor x y)))
    (bit (bit x y) (bit (xor z -1) x))
    (xor (bit x y) -1)
    (bit (bit x k) k)
    (add|bit (add|bit x y) z)
    (add|sub (add|sub x k) k)
    (add x (sub 0 y))
    (add|sub (add x y) (?ext:same (cmp y z)))
    (add (add x y) (zext:same (icmp.ult|icmp.ugt (add x y) x)))
    (add (sub (?max x y) (?min x y)) z)
    (add (ctpop x) y)
    (add|or (shl x s) y)
    (shl (add|bit x y) s)
    (shl|lshr|ashr (shl|lshr|ashr x s) s)
    (shl (bit (and (lshr x s) k) (select (cmp y z) k k)) s)
    (shl|lshr|ashr x (and|add|sub y k))
    (and (?shr x s) m)
    (and (lshr x y) (add (shl 1 z) -1))
    (or (shl x s) (lshr y ~s))
    (fshl|fshr x y s)
    (fshl|fshr 0 x y)
    (or (or (and x b) (and (shl y s8) b)) (and (lshr x s8) b))
    (or (and x 65535) (shl y 16))
    (add|sub|mul|bit|?min (and (lshr x s8) 255) (?shr y s8))
    (shl (add|mul x y) s8)
    (add (mul x y) z)
    (add (mul (add x k) k) (mul x k))
    (mul x p)
    (?div|?rem x k)
    (?div|?rem x p)
    (?div|?rem x y)
    (?min|?max (?min|?max x k) k)
    (?min|?max (?min|?max x y) z)
    (?max (?min x y) (?min (?max x y) z))
    (abs (sub x y))
    (select (cmp x 0) k (ctlz|cttz x))
    (select (cmp x y) x y)
    (select (cmp (and x p) 0) y z)
    (select (cmp (select (cmp x y) k k) k) x z)
    (select (bit (cmp x k) (xor (cmp y z) 1)) x k)
    (select (cmp x y) (select (cmp x y) z k) y)
    (select (cmp (?ext:wide x) (?ext:wide y)) x z)
    (select (cmp (?ext:wide x) k) y z)
    (?ext:same (add|sub|mul|?shr|shl|?min|?add.sat|?sub.sat h (trunc:narrow y)))
    (?ext:same (trunc:narrow (?shr x s)))
    (add|sub|mul (?ext:same h) (?ext:same (trunc:narrow y)))
    (add x (shl (?ext:same h) s))
    (trunc:same (?shr (add (mul (?ext:wide x) (?ext:wide y)) (?ext:wide z)) s))
    (trunc:same (?shr (or (shl (zext:wide x) s) (zext:wide y)) s))
    (trunc:same (?min (add|sub (?ext:wide x) (?ext:wide y)) k))
    (add|bit x (?ext:same (trunc:narrow k)))
"""
_FLOAT_IDIOMS = """
    (fadd|fsub (fmul x y) z)
    (fadd|fsub z (fneg (fmul x k)))
    (fadd|fsub (fmul x y) (fmul x z))
    (fmul|fadd|fsub|fdiv (to:same h) k)
    (fma (to:same h) k y)
    (fma (fneg|fabs (to:same h)) (to:same (to:narrow y)) k)
    (to:same (to:narrow (fma (to:same h) y k)))
    (to:same (to:narrow (fmul|fadd x k)))
    (to:same (fmul|fadd|fsub (to:wide x) k))
    (to:same (fma (to:wide x) k (to:wide y)))
    (to:same (select (cmp (to:wide x) k) k k))
    (fmul|fadd x (to:same (to:narrow k)))
    (fmul|fadd (fneg|fabs x) (fneg|fabs y))
    (fma (fneg x) k (fneg (fabs y)))
    (fneg|fabs (fmul|fadd|minnum|maximum x y))
    (fneg|fabs (select (cmp x y) (fneg z) k))
    (fmul (fadd|fmul x y) p)
    (minnum|minimum (maxnum|maximum (fadd|fmul x y) 0) 1)
    (minnum|maxnum (minnum|maxnum x k) k)
    (minnum|maxnum|minimum|maximum (minnum|maxnum|minimum|maximum x y) z)
    (select (cmp x y) x y)
    (select (bit (cmp (fabs x) k) (cmp x k)) y z)
    (fsub x (floor x))
    (fdiv 1 (sqrt x))
    (fdiv x p)
    (copysign k (fneg x))
    (ldexp x (and i 7))
"""
_CONVERSION_IDIOMS = """
    (to:same (to:int (fmul x k)))
    (to:same (fadd k (fmul (to:wide x) 0)))
    (fmul (?itofp:same (and (lshr i s8) 255)) k)
    (?itofp:same (add|sub tie (and i 1)))
    (?itofp:same (add|sub tie (zext:long (and i 15))))
    (?itofp:same (cmp x y))
"""
# What the compiler can know of an operand `v`.
_KNOWN_INTEGERS = """
    (and v m)
    (and|or v k)
    (lshr|ashr v 1)
    (lshr|ashr|shl v s)
    (?ext:same (trunc:narrow v))
    (select (cmp v k) k k)
"""
_KNOWN_FLOATS = """
    (fneg|fabs v)
    (to:same (to:narrow v))
"""
# What it may then conclude about a value `v`.
_VIEWS = """
    (and|or v m)
    (and (lshr v s) m)
    (lshr|ashr v s)
    (abs v)
    (?min|?max v k)
    (?ext:same (cmp v k))
    (?ext:same (icmp.slt v 0))
    (?ext:same (trunc:narrow v))
    (trunc:same (lshr (?ext:wide v) s))
    (?div|?rem v p)
"""
_RISKS = """
    (add|sub|mul x y)
    (add|sub|mul|or x k)
    (shl|lshr|ashr x s)
    (shl|lshr|ashr x y)
    (add (lshr x 1) (lshr y 1))
    (?ext:same (add|sub|mul|shl h (trunc:narrow y)))
    (abs|ctlz|cttz x)
"""

Tree = str | tuple["Tree", ...]
_CONSTANTS = re.compile(r"~?[ks]|s8|[mbp]|tie|-?\d+")
_SIGNED_NAMES = {"uext": "zext", "ushr": "lshr", "sshr": "ashr"}
_NEAR_MISSES = (("add", "sub", "and", "or", "xor"), ("shl", "lshr", "ashr"), ("umin", "umax", "smin", "smax"),
                ("zext", "sext"), ("fadd", "fsub", "fmul"), ("minnum", "maxnum", "minimum", "maximum"), ("x", "y", "z"))
_SIBLINGS = {name: group for group in _NEAR_MISSES for name in group}
_MISS_SHARE = 0.06


@functools.cache
def _parse(table: str) -> list[Tree]:
    stack: list[list[Tree]] = [[]]
    for token in re.findall(r"[()]|[^\s()]+", table):
        if token == "(":
            stack.append([])
        else:
            finished = tuple(stack.pop()) if token == ")" else token
            stack[-1].append(finished)
    return stack[0]


@functools.cache
def _comparisons(t: Type) -> list[str]:
    return [name for name in operations_on(t) if name.startswith(("icmp", "fcmp"))]


class _Builder:
    def __init__(self, pool: Pool, t: Type, uniform: bool, bound: Mapping[str, Expression], flagged: bool) -> None:
        rng = pool.rng
        self._pool, self._rng, self._type, self._uniform, self._flagged = pool, rng, t, uniform, flagged
        self._bound = dict(bound)
        self._sign = rng.choice("us")
        self._last: dict[str, Value] = {}
        if t.format:
            narrow, wide = rng.choice((F16, F16, F16, BF16, F32)), rng.choice((F32, F32, F64))
        else:
            narrow = Type(rng.choice([bits for bits in (8, 16, 16, 24, 32, 32) if bits < t.bits] or [4]))
            wide = Type(min(128, max(32, 2 * t.bits)))
        self._types = {"same": t, "narrow": narrow.vector(t.count), "wide": wide.vector(t.count), "int": t.integer(32),
                       "long": t.integer(64)}

    def one_of(self, table: str) -> Expression:
        return self._convert(self._build(self._rng.choice(_parse(table))), self._type, "to")

    def _build(self, tree: Tree) -> Expression:
        if isinstance(tree, str):
            return self._constant(tree, self._type) if _CONSTANTS.fullmatch(tree) else self._value(self._miss(tree))
        head, *children = tree
        assert isinstance(head, str)
        names, _, kind = head.partition(":")
        name = self._rng.choice(names.split("|")).replace("?", self._sign)
        name = self._miss(_SIGNED_NAMES.get(name, name))
        if kind:
            return self._convert(self._build(children[0]), self._types[kind], name)
        # Constants wait until the operation has said what type they need.
        built = [child if isinstance(child, str) and _CONSTANTS.fullmatch(child) else self._build(child)
                 for child in children]
        t = next((each.type for each in built[name == "select":] if not isinstance(each, str)), self._type)
        name = self._rng.choice(_comparisons(t) if name == "cmp" else ("and", "or", "xor") if name == "bit" else [name])
        if name == "fma" and t.element == BF16:
            name, built = "fmul", built[:2]
        operation = operations_on(t)[name]
        operands = [self._constant(each, wanted) if isinstance(each, str) else self._convert(each, wanted, "to")
                    for each, wanted in zip(built, operation.operands)]
        if operation.operands == (t, t) and self._pool.chance(0.4 if name in ("add", "and", "or", "xor") else 0.05):
            operands.reverse()
        return self._pool.apply(operation, operands, self._flagged)

    def _miss(self, name: str) -> str:
        return self._rng.choice(_SIBLINGS[name]) if name in _SIBLINGS and self._pool.chance(_MISS_SHARE) else name

    def _convert(self, value: Expression, t: Type, preferred: str) -> Expression:
        if value.type == t:
            return value
        # Half and bfloat have no conversion between them.
        ways = conversions(value.type, t)
        if not ways:
            return self._convert(self._convert(value, F32.vector(t.count), "to"), t, "to")
        way = self._rng.choice([way for way in ways if way.name.startswith(preferred)] or ways)
        return self._pool.apply(way, [value], self._flagged)

    def _value(self, name: str) -> Expression:
        if name not in self._bound:
            pool, t = self._pool, {"h": self._types["narrow"], "i": self._types["int"]}.get(name, self._type)
            value: Expression = pool.operand(t if t in pool.types else self._type, self._uniform, 0.03)
            if value.type == t and pool.chance(0.2 if t.format else 0.45):
                value = _Builder(pool, t, self._uniform, {"v": value}, self._flagged).one_of(
                    _KNOWN_FLOATS if t.format else _KNOWN_INTEGERS)
            self._bound[name] = self._convert(value, t, "to")
        return self._bound[name]

    def _constant(self, name: str, t: Type) -> Constant:
        rng, element = self._rng, t.element
        if name == "k" and t.count and self._pool.chance(0.3):
            return self._pool.constant(t)
        value = random_value(rng, element) if name == "k" else self._number(name, element)
        self._last[name] = value = t.format.round(float(value)) if t.format else value & t.mask
        return Constant(t, (value,) * t.count if t.count else value)

    def _number(self, name: str, t: Type) -> Value:
        rng = self._rng
        counts: Sequence[int] = (1, 2, 3, 4, 8, 16, 24, 31, 32, t.bits - 1, *(rng.randrange(t.bits) for _ in range(4)))
        count, byte = rng.choice(counts) % t.bits, 8 * rng.randrange(max(1, t.bits // 8))
        match name:
            case "s": return count
            case "s8": return byte
            case "~s": return t.bits - self._last.get("s", count)
            case "~k": return ~self._last.get("k", 0)
            case "m": return (1 << (count or 1)) - 1
            case "b": return 0xFF << byte
            case "p": return 2.0 ** rng.randint(-2, 3) if t.format else 1 << count
            case "tie": return tie(rng, t.bits, self._type.format.precision if self._type.format else 24)
        return int(name)


def idiom(pool: Pool, t: Type, uniform: bool) -> Expression:
    """Now and then one idiom is the operand of another."""
    assert t.element != I1
    table = (_CONVERSION_IDIOMS if pool.chance(0.3) else _FLOAT_IDIOMS) if t.format else _INTEGER_IDIOMS
    inner = {"x": _Builder(pool, t, uniform, {}, True).one_of(table)} if pool.chance(0.2) else {}
    return _Builder(pool, t, uniform, inner, True).one_of(table)


def risk(pool: Pool, t: Type, uniform: bool) -> Expression:
    """An integer that its flags may well make poison."""
    return _Builder(pool, t, uniform, {}, True).one_of(_RISKS)


def view(pool: Pool, value: Expression) -> Expression:
    """A function of the integer alone, with no flags, that what is known of its bits could simplify."""
    return _Builder(pool, value.type, False, {"v": value}, False).one_of(_VIEWS)
