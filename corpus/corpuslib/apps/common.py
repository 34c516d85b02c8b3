"""What several programs need: embedded sources, macro flags and HIP set-up."""

import re

from ..model import CaseFactory, Context, Language, Unit
from ..tools import BuildError

BUFFER_IMAGES = ("-include", "buffer_images.h")


def defines(text: str) -> tuple[str, ...]:
    """'A B=1' -> ('-DA', '-DB=1')."""
    return tuple(f"-D{word}" for word in text.split())


class EmbeddedSources:
    """OpenCL programs that a package stores as C strings inside a binary."""

    def __init__(self, context: Context, package: str, pattern: str) -> None:
        self._package = package
        binaries = [path for path in context.cache.debian(package).glob(pattern) if not path.is_symlink()]
        self._texts = [match.decode("latin-1") for path in sorted(binaries)
                       for match in re.findall(rb"[\t\n\r\x20-\xff]{300,}", path.read_bytes())]

    def containing(self, marker: str) -> str:
        """The shortest string that holds the words of the marker, however they are spaced."""
        pattern = re.compile(r"\s+".join(map(re.escape, marker.split())) + r"\b")
        matches: list[str] = [text for text in self._texts if pattern.search(text)]
        if not matches:
            raise BuildError(f"{self._package} holds no source with '{marker}'")
        return min(matches, key=len)


def hip_unit(context: Context, name: str, package: str, text: str, flags: tuple[str, ...] = (),
             cases: CaseFactory | None = None) -> Unit:
    """A HIP source that uses the headers of a package."""
    hip = context.cache.debian("libamdhip64-dev") / "usr"
    library = context.cache.debian(package) / "usr"
    setup = (f"--rocm-path={hip}", f"-isystem{hip}/include", f"-isystem{library}/include",
             "-D__HIP_PLATFORM_AMD__", f"-D__AMDGCN_WAVEFRONT_SIZE={context.target.wave_size}",
             "-include", "hip_compat.h")
    source = context.cache.generated(f"{name}.hip", text)
    return Unit(name, package, source, (*setup, *flags), Language.HIP, cases=cases)
