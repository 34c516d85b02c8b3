from pathlib import Path

import pytest

from corpuslib import launch
from scripts import paths

pytestmark = pytest.mark.slow
CHECKS = Path(__file__).with_name("triton_checks.py")


@pytest.fixture
def user(user, conda, prefix):
    user.environment.update(PATH=f"{conda}/bin:{user.environment['PATH']}", PYTHONPATH=str(paths.ROOT / "python"),
                            SWELL_LIBRARY=str(prefix / "lib/libswell.so"), TRITON_CACHE_DIR=str(user.folder / "cache"))
    return user


def check_scale(user, code_object):
    user.check_scale(code_object, extra_arguments=[launch.value("u64", [0])] * 2)


def test_manual(user):
    assert "s_endpgm" in user.follow("triton.md", "Enabling").stdout


@pytest.mark.parametrize("check", ["cache_keeps_back_ends_apart", "fusion_is_passed_on",
                                   "fallback_warns_once_and_strict_raises"])
def test_plugin(user, check):
    user.run(f"python3 {CHECKS} {check}")


def test_earlier_hook(user):
    user.run(f"python3 {CHECKS} earlier_hook_can_edit_the_assembly")
    check_scale(user, "edited.hsaco")


def test_environment_variable(user):
    site = user.run("python3 -m site --user-site", PYTHONUSERBASE=user.folder).stdout.strip()
    user.run(f"mkdir -p {site}; cp {paths.ROOT}/python/swell-triton.pth {site}")
    user.environment["PYTHONUSERBASE"] = str(user.folder)
    for setting, back_end in ("0", "llvm"), ("1", "swell"):
        assert user.run(f"python3 {CHECKS} name_back_end", SWELL_TRITON=setting).stdout.strip() == back_end
    user.run("""python3 -c 'import sys; assert "triton" not in sys.modules; import swell.triton, triton
assert "strict=True" in triton.knobs.runtime.add_stages_inspection_hook()[0]'""", SWELL_TRITON="strict")
    assert "SWELL_TRITON must be" in user.run("python3 -c 'import triton'", status=1, SWELL_TRITON="yes").stderr


@pytest.mark.parametrize("chip", ["gfx942", "gfx1100"])
def test_whole_set_in_strict_mode(user, chip):
    count = len(list((paths.ROOT / "corpus/triton" / chip).glob("*.bc")))
    output = user.run(f"{paths.ROOT}/dev sweep --no-build --check-only --mcpu {chip}").stdout
    assert output.endswith(f"{count} passed, 0 failed\n")
