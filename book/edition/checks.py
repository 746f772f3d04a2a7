"""Keep a cell's checks of the text from running, so that a reader may change any number."""

import ast
import re
from collections.abc import Iterator

CHECKING_CALL = re.compile(r"(\w+\.)*assert_\w+\(|raise AssertionError")


def is_check(statement: ast.stmt) -> bool:
    """Whether it is an assertion, or a loop or a branch that holds nothing else."""
    if isinstance(statement, ast.For | ast.If):
        return all(map(is_check, statement.body + statement.orelse))
    return isinstance(statement, ast.Assert) or bool(CHECKING_CALL.match(ast.unparse(statement)))


def checks_in(node: ast.AST) -> Iterator[tuple[ast.stmt, bool]]:
    """Each check in order, and whether it ends a block that would be empty without checks."""
    for _, block in ast.iter_fields(node):
        for child in block if isinstance(block, list) else []:
            if isinstance(child, ast.stmt) and is_check(child):
                nested = not isinstance(node, ast.Module)
                yield child, nested and child is block[-1] and all(map(is_check, block))
            elif isinstance(child, ast.AST):
                yield from checks_in(child)


def without_checks(source: str, as_comments: bool) -> str:
    lines = source.split("\n")
    for check, needs_pass in reversed(list(checks_in(ast.parse(source)))):
        span, indent = slice(check.lineno - 1, check.end_lineno), " " * check.col_offset
        comments = [f"{indent}# {line.removeprefix(indent)}".rstrip() for line in lines[span]]
        lines[span] = (comments if as_comments else []) + ([f"{indent}pass"] if needs_pass else [])
    return "\n".join(lines).strip()
