"""Keeps the manual's page of figures in step with the measurements."""

from .. import paths
from ..process import say

PAGE = paths.ROOT / "docs" / "figures.md"
IMAGES = PAGE.parent / "images"


def publish(section: str, chip: str, text: str) -> None:
    """Replace what stands between the section's markers, adding its plot if there is one."""
    plot = IMAGES / f"{section}-{chip}.png"
    if plot.exists():
        text += f"![Plot of {section} for {chip}]({plot.relative_to(PAGE.parent)})\n\n"
    before, marker, rest = PAGE.read_text().partition(f"<!-- {section} {chip} -->\n")
    if marker:
        PAGE.write_text(f"{before}{marker}\n{text}{rest[rest.index('<!-- end -->'):]}")
    say(f"{'updated' if marker else 'no place for'} {section} on {chip} in {PAGE.name}")
