"""Makes a failing program smaller, in place."""

from collections.abc import Callable, Iterator

from .model import Body, Program


def shrink(program: Program, still_fails: Callable[[], bool]) -> None:
    """Delete runs of statements, and replace statements by their bodies, for as long as the failure stays."""
    def attempt(body: Body, start: int, stop: int, replacement: Body) -> bool:
        original = list(body)
        if any(statement.initialises for statement in body[start:stop]):
            return False
        body[start:stop] = replacement
        if still_fails():
            return True
        body[:] = original
        return False

    progress = True
    while progress:
        progress = False
        for body in _bodies(program.kernel.body, set()):
            length = len(body)
            while length:
                for start in reversed(range(0, len(body), length)):
                    progress |= attempt(body, start, start + length, [])
                length //= 2
            for index in reversed(range(len(body))):
                progress |= any(attempt(body, index, index + 1, inner) for inner in body[index].bodies() if inner)


def _bodies(body: Body, seen: set[int]) -> Iterator[Body]:
    """Outer bodies come first, and are read only after the caller has changed them."""
    if id(body) not in seen:
        seen.add(id(body))
        yield body
        for statement in body:
            for inner in (*statement.bodies(), *(callee.body for callee in statement.called())):
                yield from _bodies(inner, seen)
