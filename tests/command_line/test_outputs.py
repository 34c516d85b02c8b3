"""The three kinds of output, as LLVM's tools see them and beside llc's."""

import subprocess
from pathlib import Path

import pytest
from elftools.elf.elffile import ELFFile

from corpuslib import wave_cases
from scripts import code_object, reassembly, suites, toolchain
from scripts.process import capture
from support.gpu import succeed
from support.samples import PROGRAM, with_code_object_version

RESOURCE_COUNTS = {".sgpr_count", ".vgpr_count", ".agpr_count", ".sgpr_spill_count", ".vgpr_spill_count",
                   ".private_segment_fixed_size"}
TRITON_SAMPLES = ("adamw_f32", "argmax_f32", "attention_f16_d64")


@pytest.fixture(params=["program", "sgpr-spill-callee", "divergent-call", *TRITON_SAMPLES])
def source(request, target, swell):
    if request.param in TRITON_SAMPLES:
        if target.wave64:
            pytest.skip("Triton's IR is for one wave size")
        return next(module.source for module in suites.triton_modules(target) if module.source.stem == request.param)
    text = PROGRAM if request.param == "program" else wave_cases.BUILDERS[request.param](target).ir
    # Without the attribute llc assumes that a function recurses, and reports a dynamic stack.
    Path("in.ll").write_text(text.replace("noinline", "noinline norecurse"))
    return Path("in.ll")


def compile_to(name, target, source, filetype, compiler="swell"):
    succeed(capture(toolchain.compile_command(compiler, target, source, name, [f"-filetype={filetype}"])))
    return Path(name)


def quietly(*command):
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def section(path, name):
    with path.open("rb") as file:
        return ELFFile(file).get_section_by_name(name).data()


def without_counts(metadata):
    kernels = [{key: value for key, value in kernel.items() if key not in RESOURCE_COUNTS}
               for kernel in metadata["amdhsa.kernels"]]
    return {**metadata, "amdhsa.kernels": sorted(kernels, key=lambda kernel: kernel[".name"])}


@pytest.mark.parametrize("filetype", ["hsaco", "obj"])
def test_llvm_tools_read_it_without_warnings(target, source, filetype):
    output = compile_to("out", target, source, filetype)
    assert "amdhsa.kernels" in quietly("llvm-readelf-22", "--all", output)
    listing = quietly("llvm-objdump-22", "--disassemble", "--reloc", output)
    assert "s_endpgm" in listing and ".long" not in listing and "invalid" not in listing.lower()


def test_assembly_gives_the_same_code(target, source):
    features = ["-mattr=+wavefrontsize64"] * target.wave64
    quietly("llvm-mc-22", "-triple=amdgcn-amd-amdhsa", f"-mcpu={target.mcpu}", *features, "-filetype=obj",
            compile_to("out.s", target, source, "asm"), "-o", "assembled.o")
    linked = [Path("assembled.so"), Path("direct.so")]
    succeed(toolchain.link([Path("assembled.o")], linked[0]))
    succeed(toolchain.link([compile_to("direct.o", target, source, "obj")], linked[1]))
    assert code_object.read_metadata(linked[0]) == code_object.read_metadata(linked[1])
    assert section(Path("assembled.o"), ".rodata") == section(Path("direct.o"), ".rodata")
    assert reassembly.first_difference(Path("direct.o"), Path("assembled.o")) is None


def test_metadata_agrees_with_llc(target, source):
    ours, theirs = (code_object.read_metadata(compile_to(compiler, target, source, "obj", compiler))
                    for compiler in toolchain.COMPILERS)
    assert without_counts(ours) == without_counts(theirs)


@pytest.mark.parametrize("version", [5, 6])
@pytest.mark.parametrize("chip, features", [("gfx942", ""), ("gfx942:xnack-", "-xnack"), ("gfx1100", ""),
                                            ("gfx1102", ""), ("gfx942:sramecc-:xnack+", "+xnack,-sramecc")])
def test_header_agrees_with_llc(swell, version, chip, features):
    Path("in.ll").write_text(with_code_object_version(PROGRAM, version))
    swell("in.ll", f"-mcpu={chip}", "-o", "ours")
    quietly("llc-22", "in.ll", f"-mcpu={chip.partition(':')[0]}", f"-mattr={features}", "-filetype=obj", "-o", "theirs")

    def identity(name):
        with open(name, "rb") as file:
            header = ELFFile(file).header
        metadata = code_object.read_metadata(Path(name))
        return header.e_ident, header.e_machine, header.e_flags, metadata["amdhsa.target"], metadata["amdhsa.version"]

    assert identity("ours") == identity("theirs")


def test_code_object_has_what_loaders_need(swell):
    swell("-", "-mcpu=gfx942", "-o", "out", input=PROGRAM.encode())
    with open("out", "rb") as file:
        elf = ELFFile(file)
        assert elf.header.e_type == "ET_DYN"
        for table in (".symtab", ".dynsym"):
            names = {symbol.name for symbol in elf.get_section_by_name(table).iter_symbols()}
            assert names >= {"first", "first.kd", "second", "second.kd", "counter"}
        assert all(elf.get_section_by_name(name) for name in (".hash", ".dynamic", ".note"))
