"""The small changes that `mutate.py` makes to the body of a function."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass

EITHER = (False, True)
FORCED = ("guard", "operand")
# An operator's stand-in, and the results of the original on which the two can differ.
COMPARISONS: dict[type[ast.cmpop], tuple[ast.cmpop, tuple[bool, ...]]] = {
    ast.Lt: (ast.LtE(), (False,)),
    ast.Gt: (ast.GtE(), (False,)),
    ast.LtE: (ast.Lt(), (True,)),
    ast.GtE: (ast.Gt(), (True,)),
    ast.Eq: (ast.NotEq(), EITHER),
    ast.NotEq: (ast.Eq(), EITHER),
    ast.Is: (ast.IsNot(), EITHER),
    ast.IsNot: (ast.Is(), EITHER),
    ast.In: (ast.NotIn(), EITHER),
    ast.NotIn: (ast.In(), EITHER),
}


@dataclass(eq=False)
class Mutant:
    kind: str
    original: ast.expr
    replacement: ast.expr
    matters_when: tuple[bool, ...] = EITHER
    """A test can tell the two apart only if the original had one of these truth values in it."""


def mutants_in(statement: ast.stmt) -> list[Mutant]:
    """A condition that is forced is not negated too: a test that sees the one sees the other."""
    every = list(_walk(statement, False))
    forced = {mutant.original for mutant in every if mutant.kind in FORCED}
    return [m for m in every if m.kind != "negation" or m.original not in forced]


def _walk(node: ast.AST, in_function: bool) -> Iterator[Mutant]:
    if in_function:
        yield from _mutants_of(node)
    if isinstance(node, ast.FunctionDef):
        for statement in node.body:
            yield from _walk(statement, True)
    elif not isinstance(node, ast.JoinedStr | ast.pattern):
        for child in ast.iter_child_nodes(node):
            yield from _walk(child, in_function)


def _mutants_of(node: ast.AST) -> Iterator[Mutant]:
    match node:
        case ast.Compare(left, operators, operands):
            for index, operator in enumerate(operators):
                other, when = COMPARISONS[type(operator)]
                changed = [*operators[:index], other, *operators[index + 1 :]]
                kind = "negation" if when == EITHER else "boundary"
                yield Mutant(kind, node, ast.Compare(left, changed, operands), when)
        case ast.UnaryOp(ast.Not(), operand):
            yield Mutant("negation", node, operand)
        case ast.BoolOp(operator, operands):
            for operand in operands:
                if not _is_empty_default(operand):
                    yield _forced("operand", operand, isinstance(operator, ast.And))
        case ast.If(test) if not isinstance(test, ast.BoolOp):
            yield _forced("guard", test, False)
        case ast.IfExp(test) if not isinstance(test, ast.BoolOp):
            yield from (_forced("guard", test, value) for value in EITHER)
        case ast.comprehension(ifs=tests):
            yield from (_forced("guard", t, True) for t in tests if not isinstance(t, ast.BoolOp))
        case ast.Constant(int(number)) if not isinstance(number, bool):
            yield Mutant("number", node, ast.Constant(number + 1))
        case ast.Name("OK"):
            yield Mutant("verdict", node, ast.Constant(None))
        case ast.FunctionDef(returns=ast.Name("Verdict")):
            for inner in ast.walk(node):
                match inner:
                    case ast.Return(ast.Constant(None) as nothing):
                        yield Mutant("verdict", nothing, ast.Constant(True))


def _is_empty_default(operand: ast.expr) -> bool:
    return ast.unparse(operand) in ("''", "None", "0", "()", "[]", "{}", "EMPTY")


def _forced(kind: str, condition: ast.expr, value: bool) -> Mutant:
    """Still evaluates the condition, since it may bind a name."""
    both = ast.Tuple([condition, ast.Constant(value)], ast.Load())
    return Mutant(kind, condition, ast.Subscript(both, ast.Constant(1), ast.Load()), (not value,))
