"""Sizes and guards. torch gives them in SymPy; from there on they are Z3's, and then a spec's."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable, Mapping
from typing import Any

import sympy
import z3

Term = Any  # a Z3 integer or condition


class Unsupported(Exception):
    """The test does something that capture cannot follow."""


def floor_divide(a: Term, b: Term) -> Term:
    """Z3's division rounds down where the divisor is positive. Trace makes that a guard."""
    return a / b


OPERATORS: dict[str, Callable[[Term, Term], Term]] = {
    "Add": operator.add,
    "Mul": operator.mul,
    "FloorDiv": floor_divide,
    "CleanDiv": floor_divide,
    "Mod": operator.mod,
    "PythonMod": operator.mod,
    "Min": lambda a, b: z3.If(a <= b, a, b),
    "Max": lambda a, b: z3.If(a >= b, a, b),
    "And": z3.And,
    "Or": z3.Or,
    "Equality": operator.eq,
    "Unequality": operator.ne,
    "StrictLessThan": operator.lt,
    "LessThan": operator.le,
    "StrictGreaterThan": operator.gt,
    "GreaterThan": operator.ge,
}


def is_mask(expression: Any) -> bool:
    """Whether it is 2^k - 1, or the complement of that."""
    low = max(int(expression), ~int(expression)) if expression.is_Integer else 0
    return low > 0 and low & (low + 1) == 0


def term_of(expression: Any, symbols: Mapping[Any, Term]) -> Term:
    if isinstance(expression, (bool, sympy.logic.boolalg.BooleanAtom)):
        return z3.BoolVal(bool(expression))
    if isinstance(expression, (int, sympy.Integer)):
        return z3.IntVal(int(expression))
    if expression in symbols:
        return symbols[expression]
    kind, inner = type(expression).__name__, expression.args
    if kind in ("CeilToInt", "FloorToInt") and type(inner[0]).__name__ == "IntTrueDiv":
        a, b = (term_of(part, symbols) for part in inner[0].args)
        return floor_divide(a + b - 1 if kind == "CeilToInt" else a, b)
    if kind in ("Pow", "PowByNatural") and inner[1].is_Integer and inner[1] > 0:
        return functools.reduce(operator.mul, [term_of(inner[0], symbols)] * int(inner[1]))
    if kind == "BitwiseFn_bitwise_and" and (mask := next(filter(is_mask, inner), None)):
        value = term_of(inner[inner[0] is mask], symbols)
        return value % (int(mask) + 1) if mask > 0 else floor_divide(value, -int(mask)) * -int(mask)
    if kind == "Not":
        return z3.Not(term_of(inner[0], symbols))
    if kind not in OPERATORS:
        raise Unsupported(
            f"a size is worked out with {kind}, which cannot be followed; give it as a list"
        )
    return functools.reduce(OPERATORS[kind], [term_of(part, symbols) for part in inner])


def walk(term: Term) -> list[Term]:
    return [term, *(inner for child in term.children() for inner in walk(child))]


def divisions_in(term: Term) -> list[Term]:
    return [inner for inner in walk(term) if z3.is_idiv(inner) or z3.is_mod(inner)]


def names_in(term: Term) -> set[str]:
    return {str(t) for t in walk(term) if t.decl().kind() == z3.Z3_OP_UNINTERPRETED}


def value_at(term: Term, point: Mapping[str, int]) -> Any:
    if z3.is_int_value(term):
        return term.as_long()
    pairs = [(z3.Int(name), z3.IntVal(value)) for name, value in point.items()]
    value = z3.simplify(z3.substitute(term, *pairs))
    return z3.is_true(value) if z3.is_bool(value) else value.as_long()


SIGNS = {
    z3.Z3_OP_ADD: "+",
    z3.Z3_OP_SUB: "-",
    z3.Z3_OP_MUL: "*",
    z3.Z3_OP_AND: "&&",
    z3.Z3_OP_OR: "||",
    z3.Z3_OP_EQ: "==",
    z3.Z3_OP_DISTINCT: "!=",
    z3.Z3_OP_LT: "<",
    z3.Z3_OP_LE: "<=",
    z3.Z3_OP_GT: ">",
    z3.Z3_OP_GE: ">=",
    z3.Z3_OP_IDIV: "/",
    z3.Z3_OP_MOD: "%",
}


class Printer:
    """Writes terms in C. `may_be_negative` says where C's division would round the other way."""

    def __init__(self, names: Mapping[str, str], may_be_negative: Callable[[Term], bool]) -> None:
        self.names, self.may_be_negative = names, may_be_negative

    def text(self, term: Term) -> str:
        text = self.operand(term)
        return text[1:-1] if text.startswith("(") else text

    def operand(self, term: Term) -> str:
        kind = term.decl().kind()
        parts = [self.operand(child) for child in term.children()]
        if z3.is_int_value(term) or z3.is_true(term) or z3.is_false(term):
            return str(term).lower()
        if kind == z3.Z3_OP_UNINTERPRETED:
            return self.names[str(term)]
        if kind == z3.Z3_OP_NOT:
            return f"!{parts[0]}"
        if kind == z3.Z3_OP_ITE:
            return "({} ? {} : {})".format(*parts)
        if kind in (z3.Z3_OP_IDIV, z3.Z3_OP_MOD) and self.may_be_negative(term.arg(0)):
            remainder = "(({0} % {1} + {1}) % {1})".format(*parts)
            return remainder if z3.is_mod(term) else f"(({parts[0]} - {remainder}) / {parts[1]})"
        return f"({f' {SIGNS[kind]} '.join(parts)})" if parts else str(z3.is_and(term)).lower()


def float_text(value: float) -> str:
    if math.isfinite(value):
        return repr(value)
    return "NAN" if math.isnan(value) else "INFINITY" if value > 0 else "-INFINITY"
