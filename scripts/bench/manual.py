"""Keeps the manual's page of figures in step with the measurements."""

import re

from .. import paths
from ..process import say

PAGE = paths.ROOT / "docs" / "figures.md"
IMAGES = PAGE.parent / "images"


def publish(section: str, chip: str, text: str) -> None:
    """Replace what stands between the section's markers, adding its plot if there is one."""
    plot = IMAGES / f"{section}-{chip}.png"
    if plot.exists():
        text += f"![Plot of {section} for {chip}]({plot.relative_to(PAGE.parent)})\n\n"
    page, found = re.subn(f"(<!-- {section} {chip} -->\n).*?(<!-- end -->)",
                          lambda match: match[1] + "\n" + text + match[2], PAGE.read_text(), flags=re.S)
    PAGE.write_text(page)
    say(f"{'updated' if found else 'no place for'} {section} on {chip} in {PAGE.name}")
