"""Tables and summaries for the terminal."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

# Paths, quoted names, values and numbers: what differs between failures with one cause.
_PARTICULARS = re.compile(r"\S*/\S+|'[^']*'|\"[^\"]*\"|[%@][\w.$]+|\b(?:0x[0-9a-fA-F]+|[sva]?\d+)\b")
_EXAMPLES_PER_GROUP = 3


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Print a Markdown table, so that it can be pasted into the manual. Columns after the first align right."""
    widths = [max(4, *map(len, column)) for column in zip(header, *rows)]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
    for first, *rest in (header, rule, *rows):
        print("|", " | ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]), "|")
    print(flush=True)


def group_by_wording(messages: Mapping[str, str]) -> dict[str, list[str]]:
    """Group names by the wording of their messages, commonest first."""
    groups = defaultdict(list)
    for name, message in messages.items():
        groups[_PARTICULARS.sub("_", message)[:160]].append(name)
    return dict(sorted(groups.items(), key=lambda group: -len(group[1])))


def print_grouped(title: str, messages: Mapping[str, str]) -> None:
    if messages:
        print(f"\n{title}:")
    for wording, names in group_by_wording(messages).items():
        print(f"{len(names):5}  {wording}\n         {' '.join(names[:_EXAMPLES_PER_GROUP])}")


def print_totals(passed: int, failed: int) -> int:
    """Print the line that every checking command ends with, and return the exit status."""
    print(f"{passed} passed, {failed} failed", flush=True)
    return 1 if failed else 0
