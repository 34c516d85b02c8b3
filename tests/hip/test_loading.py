"""How a program comes to get the stand-in, and what swell-run makes of the program's end."""

import re
import signal
from pathlib import Path

import pytest

from corpuslib.tools import CLANG
from scripts import paths
from scripts.process import capture

SOURCE = Path(__file__).parent / "loader.c"
OTHER_RUNTIME = """int hipRuntimeGetVersion(int* version) { *version = 990000000; return 0; }
int hipFree(void* p) { return 0; } int hipGetLastError(void) { return 0; }
int hipIpcCloseMemHandle(void* p) { return 0; }"""


def cc(*words):
    capture([CLANG, "-D_GNU_SOURCE", "-fuse-ld=lld", *words]).checked()
    return words[-1]


def exported(library):
    text = capture([paths.LLVM_BIN / "llvm-nm", "-D", "--defined-only", "-j", library]).checked().stdout
    return set(text.split())


@pytest.fixture
def other_runtime(tmp_path):
    """Stands for an installed ROCm."""
    (tmp_path / "other.c").write_text(OTHER_RUNTIME)
    (tmp_path / "other.map").write_text("hip_4.2 { global: *; };")
    return cc("-shared", "-fPIC", tmp_path / "other.c", f"-Wl,--version-script={tmp_path}/other.map",
              "-Wl,-soname,libamdhip64.so.6", "-o", tmp_path / "libamdhip64.so.6")


# Only HIP 7 keeps an error when the next call succeeds.
@pytest.mark.parametrize("name, output", [("so.5", "5 1 0"), ("so.6", "6 1 0"), ("so.7", "7 1 1"), ("so", "7 1 1")])
def test_linking(swell_run, libraries, tmp_path, name, output):
    program = cc(SOURCE, f"-L{libraries}", f"-l:libamdhip64.{name}", "-Wl,-z,now", "-o", tmp_path / "program")
    outcome = swell_run("--mcpu=gfx942", "--", program).checked()
    assert (outcome.stdout, outcome.stderr) == (output + "\n", "")
    assert f"[libamdhip64.so.{output[0]}]" in capture([paths.LLVM_BIN / "llvm-readelf", "-d", program]).stdout


def test_missing_call_is_named(swell_run, libraries, tmp_path):
    program = cc(SOURCE, libraries / "libamdhip64.so.7", "-o", tmp_path / "program")
    outcome = swell_run("--mcpu=gfx942", "--", program, "missing")
    assert outcome.stdout == "7 801 801\n"
    assert outcome.stderr == "swell-run: error: the emulator has no hipIpcCloseMemHandle\n"


def test_without_swell_run(libraries, tmp_path):
    program = cc(SOURCE, libraries / "libamdhip64.so.7", f"-Wl,-rpath,{libraries}", "-o", tmp_path / "program")
    outcome = capture([program])
    assert outcome.stdout == "7 100 100\n" and "swell-run --mcpu=CHIP" in outcome.stderr
    assert capture(["env", "SWELL_RUN_OPTIONS=--mcpu 'gfx90a'", program]).stdout == "7 1 1\n"


@pytest.mark.parametrize("tags", ["--disable-new-dtags", "--enable-new-dtags"])
def test_run_path_is_overruled(swell_run, other_runtime, tmp_path, tags):
    program = cc(SOURCE, other_runtime, f"-Wl,{tags},-rpath,{tmp_path}", "-o", tmp_path / "program")
    assert capture([program]).stdout == "99 0 0\n"
    assert swell_run("--mcpu=gfx942", "--", program).stdout == "6 1 0\n"


def test_dlopen(swell_run, other_runtime, tmp_path):
    program = cc(SOURCE, "-DOPENS", "-o", tmp_path / "program")
    assert capture([program, other_runtime]).stdout == "99\n"
    for name, version in [(other_runtime, 6), ("libamdhip64.so", 7), ("/nowhere/libamdhip64.so.5.7.31921", 5)]:
        assert swell_run("--mcpu=gfx942", "--", program, name).stdout == f"{version}\n"


def test_exports(libraries):
    runtime, offered = exported(libraries / "libswell-hip.so"), exported(libraries / "libamdhip64.so.6")
    assert all(name.endswith("@@swell") for name in runtime - offered)
    assert {"hipMalloc@@hip_4.2", "hipGetDevicePropertiesR0600@@hip_6.0"} <= runtime
    assert not [name for name in runtime | offered if not re.match("(_Z24|__)?hip|swell|amd_dbgapi|__gnu_.2._", name)]


def test_every_implemented_call_is_exported(libraries):
    text = "".join(path.read_text() for path in (paths.ROOT / "emulator" / "hip").glob("*.cpp"))
    defined = set(re.findall(r"^Error (\w*hip\w+)\(", text, re.M))
    assert len(defined) > 200
    assert defined <= {name.split("@")[0] for name in exported(libraries / "libswell-hip.so")}


@pytest.mark.parametrize("words, status", [(["sh", "-c", "exit 42"], 42), (["sh", "-c", "kill $$"], -signal.SIGTERM),
                                           (["no such program"], 127), (["/"], 126)])
def test_status_is_the_programs(swell_run, words, status):
    assert swell_run("--mcpu=gfx942", "--", *words).status == status


def test_signal_reaches_the_program(swell_run):
    script = "trap 'exit 9' TERM; kill $PPID; for i in $(seq 100); do sleep 0.1; done"
    assert swell_run("--mcpu=gfx942", "--", "sh", "-c", script).status == 9


@pytest.mark.parametrize("words, message", [
    ("-- true", "a program needs --mcpu=CHIP"),
    ("--mcpu=gfx942 --", "give a program after --"),
    ("--mcpu=gfx942 ./program", "--mcpu needs -- PROGRAM"),
    ("--mcpu=gfx11-generic -- true", "unknown chip"),
    ("--mcpu=gfx942:xnack -- true", "unknown chip"),
    ("--mcpu=gfx942 --cases=x -- true", "--cases is not for programs"),
    ("--mcpu=gfx942 --compute-units=0 -- true", "is not from 1 to"),
])
def test_usage(swell_run, words, message):
    outcome = swell_run(*words.split())
    assert outcome.status == 2 and message in outcome.stderr.splitlines()[0]
