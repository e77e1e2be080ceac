"""Input past a stated limit is refused, and input within it is handled, under a cap on memory and
processor time."""

import resource
import struct
import zlib

import pytest
from harness import LLVM, build, run, temper, temper_error
from perf_files import PerfFile
from rewriting import stress

# The sanitizers' own mappings would break the cap.
pytestmark = pytest.mark.slow


def cap():
    resource.setrlimit(resource.RLIMIT_DATA, (512 << 20,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


def capped(*arguments):
    return temper(*arguments, "-j", 1, preexec_fn=cap).stdout


def refusal(*arguments):
    return temper_error(*arguments, "-j", 1, preexec_fn=cap)


def llvm_text(depth):
    calls = "".join(f"{' ' * level}1: f:1\n" for level in range(1, depth))
    return f"f:1:1\n{calls}{' ' * depth}1: 1\n".encode()


def llvm_binary(depth):
    start = b"\xff\xe5\xd0\xb1\xf4\xc9\x94\xa8\x53\x67" + bytes(6) + b"\1f\0" + b"\1\0"
    return start + b"\1\0\1\1\0\0" * (depth - 1) + b"\1\1\1\0\1\0\0"


def gcc_profile(depth):
    start = struct.pack("7I2s", 0x67636461, 2, 0, 0xAA000000, 0, 1, 2, b"f")
    start += struct.pack("<3IQI", 0xAC000000, 0, 1, 1, 0)
    calls = struct.pack("4I", 0, 1, 1 << 16, 0) * (depth - 1)
    return start + calls + struct.pack("<4IQ2I", 1, 0, 1 << 16, 0, 1, 0xAE000000, 0)


@pytest.mark.parametrize("nested", [llvm_text, llvm_binary, gcc_profile])
def test_inlined_calls_in_a_source_profile(tmp_path, nested):
    profile = tmp_path / "profile"
    profile.write_bytes(nested(1000))
    assert capped("show", "--json", profile).count('"inlined"') == 1000
    capped("merge", profile, profile, "-o", tmp_path / "sum")
    profile.write_bytes(nested(5000))
    assert "deeply" in refusal("show", profile)


def test_a_deep_compilation_database(tmp_path):
    (tmp_path / "deep.json").write_text('[{"a":' + "[" * 10**6)
    arguments = ["app", "-p", "profile", "--compile-commands", tmp_path / "deep.json"]
    assert "nests too deeply" in refusal("groups", *arguments)


@pytest.mark.parametrize("size, cause", [(5 << 30, "4 GiB"), (3 << 30, "does not unpack")])
def test_a_stored_profile_that_claims_to_be_huge(tmp_path, size, cause):
    start = b"\x89TEMPER\n" + struct.pack("<IQ", 1, size)
    start += run("zstd", input=b"body", text=False).stdout
    (tmp_path / "huge").write_bytes(start + struct.pack("<I", zlib.crc32(start)))
    assert cause in refusal("show", tmp_path / "huge")


def test_a_recording_that_claims_a_huge_list_of_events(tmp_path):
    data = PerfFile().as_file()
    with open(tmp_path / "huge", "wb") as file:
        file.write(data[:32] + struct.pack("Q", 144 << 23) + data[40:])
        file.truncate(2 << 30)
    assert "list of events" in refusal("show", tmp_path / "huge")


def compiled(folder, name, source, *flags, **options):
    (folder / name).write_text(source)
    return build(folder / "app", folder / name, *flags, **options)


def shuffled_under_cap(app):
    """Returns the summary, having checked that the exit status is the same."""
    output = app.with_name("shuffled")
    summary = capped("optimize", app, "-o", output, "--stress", 1)
    run(output, status=run(app, status=None).returncode)
    return summary


def assembly(body, rest=""):
    start = ".globl main; .type main, @function; main: .cfi_startproc\n"
    end = '\n.cfi_endproc; .size main, . - main; .section .note.GNU-stack, "", @progbits\n'
    return start + body + end + rest


def test_a_debug_section_that_claims_to_be_huge(tmp_path):
    app = compiled(tmp_path, "main.c", "#include <stdio.h>\nFILE f; int main() {}", "-g", "-gz")
    row = run("readelf", "-SW", app).stdout.partition(".debug_info")[2].split()
    with open(app, "r+b") as file:
        file.seek(int(row[2], 16) + 8)
        file.write(struct.pack("Q", 1 << 40))
    assert "impossible size" in refusal("optimize", app, "-o", tmp_path / "out", "--stress", 1)


@pytest.mark.parametrize("depth", [900, 1100])
def test_nested_debugging_entries(tmp_path, depth):
    source = "int main() {" + "{ volatile int x = 0;\n" * depth + "}" * depth + "}"
    app = compiled(tmp_path, "main.c", source, "-g", "-O0")
    shuffled_under_cap(app)
    (tmp_path / "fdata").write_text("no_lbr cycles:\n1 main 0 1000\n")
    export = ["export", app, "-p", tmp_path / "fdata", "--format", "llvm-text", "-o", "-"]
    assert "main:" in capped(*export) if depth < 1000 else "too deeply" in refusal(*export)


def test_data_that_puts_the_copies_out_of_reach(tmp_path):
    app = compiled(tmp_path, "main.c", "char big[3L << 30]; int main() {}", "-mcmodel=medium")
    assert "2 GiB" in refusal("optimize", app, "-o", tmp_path / "out", "--stress", 1)


@pytest.mark.parametrize("count", [4000, 100_000])
def test_many_unwind_states(tmp_path, count):
    body = "".join(f"clc; .cfi_offset 3, {-8 * n}\n" for n in range(2, count))
    summary = shuffled_under_cap(compiled(tmp_path, "main.s", assembly(body + "mov $3, %eax; ret")))
    assert ("unwind rules that cannot be moved: main" in summary) == (count > 4096)


def test_a_function_of_many_blocks(tmp_path):
    body = "xor %eax, %eax\n.rept 50000; test $3, %al; jz 1f; add $5, %eax; 1: inc %eax; .endr; ret"
    assert "main" not in shuffled_under_cap(compiled(tmp_path, "main.s", assembly(body)))


def test_many_functions_that_call_each_other(tmp_path):
    count = 50_000
    chain = "".join(f".type f{n}, @function; f{n}: inc %eax; jmp f{n + 1}\n" for n in range(count))
    source = assembly("xor %eax, %eax; call f0; ret", f".text\n{chain}f{count}: ret\n")
    assert "Shuffled 50,0" in shuffled_under_cap(compiled(tmp_path, "main.s", source))


def test_deeply_nested_switches(tmp_path):
    cases = "".join(f"case {n}: x += {n * n}; break; " for n in range(2, 8))
    body = f"switch (x) {{ {cases} case 1: y++; " * 40 + "}" * 40
    source = f"volatile int x = 1, y; int main() {{ {body} return y; }}"
    app = compiled(tmp_path, "main.c", source, compiler=LLVM / "clang")
    shuffled_under_cap(app)
    stress(app, tmp_path / "trapped")
    run(tmp_path / "trapped", status=40)
