"""Packages of Debian 13, from the mirror that apt already uses. Private package lists leave the system's alone."""

import re
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from .cache import Cache
from .tools import BuildError, run

RELEASE = "trixie"
_SYSTEM_SOURCES = Path("/etc/apt/sources.list.d/debian.sources")


def binaries(cache: Cache, name: str, packages: Sequence[str]) -> Path:
    """Return one tree, called `name`, with all the packages unpacked in it."""
    tree = cache.root / RELEASE / name
    if not tree.exists():
        with tempfile.TemporaryDirectory(dir=cache.root) as staging:
            run([*_apt_get(cache), "download", *packages], cwd=Path(staging))
            for archive in Path(staging).glob("*.deb"):
                run(["dpkg", "-x", archive, f"{staging}/tree"])
            Path(staging, "tree").rename(tree)
    return tree


def source(cache: Cache, package: str) -> Path:
    """Return the upstream tree of a source package, without Debian's patches."""
    tree = cache.root / RELEASE / package
    if not tree.exists():
        with tempfile.TemporaryDirectory(dir=cache.root) as staging:
            run([*_apt_get(cache), "source", "--download-only", "--tar-only", package], cwd=Path(staging))
            archive = next(Path(staging).glob("*.orig.tar.*"))
            run(["tar", "-xf", archive, "--strip-components=1", "--one-top-level=tree"], cwd=Path(staging))
            Path(staging, "tree").rename(tree)
    return tree


def _apt_get(cache: Cache) -> list[str]:
    state = cache.root / RELEASE / "apt"
    settings = {"Dir::Etc::SourceList": "/dev/null", "Dir::Etc::SourceParts": state,
                "Dir::State::Lists": state / "lists", "Dir::State::status": "/dev/null", "Dir::Cache": state,
                "Dir::Cache::pkgcache": "pkgcache.bin", "Acquire::Languages": "none"}
    command = ["apt-get", *(f"-o{key}={value}" for key, value in settings.items())]
    if not (state / "done").exists():
        shutil.rmtree(state, ignore_errors=True)
        (state / "lists/partial").mkdir(parents=True)
        (state / "debian.sources").write_text(_sources_entry())
        run([*command, "update", "--error-on=any"])
        (state / "done").touch()
    return command


def _sources_entry() -> str:
    """The system's first entry, which is Debian's main archive, turned to the other release."""
    if not _SYSTEM_SOURCES.exists():
        raise BuildError(f"{_SYSTEM_SOURCES} is needed, to find Debian's mirror")
    entry = _SYSTEM_SOURCES.read_text().strip().split("\n\n")[0]
    entry = re.sub(r"(?m)^Types:.*", "Types: deb deb-src", entry)
    return re.sub(r"(?m)^Suites:.*", f"Suites: {RELEASE}", entry) + "\n"
