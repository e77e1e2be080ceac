"""Makes the inputs that fuzzing starts from. Each function works in an empty current folder."""

import json
import shutil
import struct
from pathlib import Path

from harness import LLVM, ROOT, build, run, symbols, temper
from perf_files import (
    CACHE_MISSES,
    CALL_STACK,
    CYCLES,
    KERNEL,
    ROUND,
    PerfFile,
    build_id_of,
    record,
)

PROGRAMS = ROOT / "tests/fuzz/programs"
C, CXX = PROGRAMS / "tiny.c", PROGRAMS / "tiny.cpp"
CLANG = LLVM / "clang"
SMALL = ["-Wl,-z,noseparate-code,-z,norelro", f"-B{LLVM}"]


def files(*contents):
    """Joins files as harness.cpp expects."""
    parts = (each.encode() if isinstance(each, str) else each for each in contents)
    return b"\n-next file-\n".join(parts)


def read(path):
    return Path(path).read_bytes()


def compiled(source, flags="", compiler="gcc"):
    libraries = ["-lstdc++"] * (source == CXX)
    return read(build("app", source, *SMALL, *flags.split(), *libraries, compiler=compiler))


def output_of(*arguments):
    temper(*arguments, "-o", "output")
    return read("output")


def exact_counts():
    shutil.rmtree("counts", ignore_errors=True)
    temper("instrument", "app", "-o", "counting", "--mispredicts")
    run("./counting", 50, env={"TEMPER_COUNTS": "counts"})
    return Path("counts")


def made_up_recordings():
    main = symbols("app")["main"].start
    data = PerfFile(events=(CYCLES, CACHE_MISSES)).name("app", is_exec=True).load("app", 0)
    data.map("[kernel.kallsyms]_text", 1 << 63, 1 << 20, 1 << 63, pid=-1, mode=KERNEL)
    data.map("//anon", 1 << 30, 4096).fork(7).raw(ROUND)
    data.sample(main, [(1 << 30, main)], chain=[main, main + 5]).sample(main, pid=7, event=1)
    data.sample(1 << 30, [(main, 1 << 30)] * 2).sample(1 << 63, mode=KERNEL)
    yield files(data.as_file(), "", "40000000 20 compiled\n")
    yield files(data.as_file(features=1 << 24), "", "", data.records[-2])
    yield data.as_file(is_finished=False)
    yield data.as_pipe()
    # Records with a payload after them, simpleperf's ids, and the newer form of compression.
    packed = run("zstd", input=data.records[-1], text=False).stdout
    data.raw(record(71, struct.pack("Q32x", 8)) + bytes(8))
    data.raw(record(66, struct.pack("Q", 8)) + bytes(8))
    data.raw(record(32774, struct.pack("3Q", 1, 0, 9)))
    yield data.raw(record(83, struct.pack("Q", len(packed)) + packed)).as_pipe()
    stacks = PerfFile(branch_type=CALL_STACK).load("app", 0)
    yield stacks.sample(main, [(main, main)]).as_file()


def body_of(stored):
    return run("zstd", "-d", input=stored[20:-4], text=False).stdout


def shortened(recording, binary):
    """Its last traces, cut to the length of the hardware's."""
    data = PerfFile().map(binary, 0x400000, 1 << 20, build_id=build_id_of(binary))
    for line in run("perf", "script", "-i", recording, "-F", "brstack").stdout.splitlines()[-5:]:
        entries = (entry.split("/") for entry in reversed(line.split()[:16]))
        data.sample(0, [(int(source, 16), int(target, 16)) for source, target, *_ in entries])
    return data.as_file()


def profiles():
    compiled(C, "-no-pie -Os")
    yield b"BODY" + body_of(output_of("merge", exact_counts()))
    compiled(C, "-no-pie")
    temper("optimize", "app", "-o", "shuffled", "--stress", 1)
    temper("record", "-o", "traced", "--", "./shuffled", 2_000_000)
    yield shortened("traced", "shuffled")
    yield from made_up_recordings()
    temper("record", "-o", "traced", "--", "./app", 2_000_000)
    yield shortened("traced", "app")
    for options in (["-g"], ["-z"], ["--call-graph", "dwarf,64", "--running-time", "-e", "dummy"]):
        perf = ["perf", "record", "-N", "-e", "cpu-clock:u", "-F", 200, *options]
        run(*perf, "-o", "sampled", "./app", 3_000_000)
        yield read("sampled")
    yield run(*perf, "-o", "-", "./app", 3_000_000, text=False).stdout

    counts = exact_counts()
    [counter_map] = counts.glob("*.map")
    [process] = set(counts.iterdir()) - {counter_map}
    header = b"TEMPERC1" + b"app.map".ljust(48, b"\0")
    yield files(header + read(process)[len(header) :].rstrip(b"\0") + bytes(24), read(counter_map))
    for profile in (counts, "traced", "sampled"):
        stored = output_of("merge", profile)
        yield stored
        yield b"BODY" + body_of(stored)
        yield output_of("export", "app", "-p", profile, "--format", "bolt")
    main = symbols("app")["main"].start
    yield files(
        f"E cycles\nB {main:x} X:1 2 1\nF {main:x} {main:x} 3\nf {main:x} {main:x} 1\n"
        f"T {main:x} {main:x} {main:x} 4\nR {main:x} {main:x} {main:x} 4\nr {main:x} {main:x} 1\n"
    )
    yield files(f"E cycles\nS {main:x} 5\n")


def source_profiles():
    for flags in ("-g -fdebug-info-for-profiling", "-g -fpseudo-probe-for-profiling"):
        compiled(C, flags, CLANG)
        export = ["export", "app", "-p", exact_counts(), "--format"]
        for version in "123":
            yield output_of(*export, "gcc", "--gcov-version", version)
        yield output_of(*export, "llvm-text")
        yield output_of(*export, "llvm")
        for form in ["--extbinary"] if "probe" in flags else ["--extbinary", "--binary"]:
            options = ["--sample", form, "--compress-all-sections"]
            run(LLVM / "llvm-profdata", "merge", *options, "output", "-o", "other")
            yield read("other")


def compiler_files():
    yield from (b"P" + profile for profile in source_profiles())
    compiled(C, "-g")
    flags = "-Iinc -isystem /s -iquote q -DA='b c' -UB -include a.h -fno-exceptions @flags.rsp"
    flags += " -fdebug-prefix-map=/a=/b -MF d -Xclang -x -o CMakeFiles/app.dir/tiny.c.o"
    commands = [{"command": f"cc {flags} -c {C}"}, {"arguments": ["cc", "-O2", "-x", "c", str(C)]}]
    database = json.dumps([{"directory": ".", "file": str(C), **each} for each in commands])
    cache = "\nCMAKE_HOME_DIRECTORY:INTERNAL=/a\n"
    yield b"B" + files(database, '-funsigned-char "-DX=\\"y\\""', cache, f"2048 {C}\n")

    header = "#ifndef H\n#define H\n#pragma once\nstatic int f() { static int n; }\n#endif\n"
    odd = """#include "shared.h"
#if A /* a */
extern "C" { typedef struct s { int (*p)[2]; } t; // b \\
#elif defined(B)
namespace { enum class e : int { x = 1'0, y }; using namespace std; using u = t;
#endif
}
#undef H
#pragma pack(1)
static const char *r = R"x(")x", c = '\\'';
"""
    yield b"S" + files(odd, read(CXX), header)
    yield b"S" + files(read(C), odd, header)


def dwarf():
    for flags in ("-gdwarf-2", "-gdwarf-5", "-g -gdwarf64", "-g -fno-asynchronous-unwind-tables"):
        yield compiled(C, flags)
    yield output_of("optimize", "app", "--stress", 1)
    for flags in ("-g -flto", "-gdwarf-4 -fdebug-types-section", "-g -gz"):
        yield compiled(CXX, flags)
    for flags in ("-gdwarf-4", "-g -ffunction-sections", "-g -fpseudo-probe-for-profiling"):
        yield compiled(C, f"{flags} -frecord-command-line", CLANG)
    yield compiled(CXX, "-g -gz=zstd -gpubnames -fuse-ld=lld", CLANG)

    for compiler, version in (("gcc", 4), (CLANG, 5)):
        flags = [f"-gdwarf-{version}", "-gsplit-dwarf"]
        build("app.o", "-c", C, *flags, compiler=compiler)
        yield files(compiled("app.o"), "", read("app.dwo"))
        run(LLVM / "llvm-dwp", "app.dwo", "-o", "app.dwp")
        yield files(read("app"), "", "", read("app.dwp"))

    Path("twin").write_bytes(compiled(CXX, "-g"))
    run("dwz", "-m", "shared.debug", "app", "twin")
    run("objcopy", "--only-keep-debug", "app", "app.debug")
    run("objcopy", "--strip-all", "--add-gnu-debuglink=app.debug", "app")
    yield files(read("app"), read("app.debug"), "", "", read("shared.debug"))


def rewrite():
    yield compiled(C, compiler="aarch64-linux-gnu-gcc")
    compiled(C)
    yield output_of("optimize", "app", "--stress", 1)
    samples = ROOT / "tests/optimize/programs"
    binaries = [
        compiled(C),
        compiled(C, "-no-pie -fno-pie -s"),
        compiled(C, "-fcf-protection -fno-plt -Wl,-z,pack-relative-relocs,--emit-relocs"),
        compiled(C, "-O0 -s -fno-asynchronous-unwind-tables -fpatchable-function-entry=2"),
        compiled(C, "-shared -fPIC -fuse-ld=lld", CLANG),
        compiled(CXX),
        compiled(CXX, "-no-pie -fno-pie -s -fuse-ld=lld", CLANG),
        read(build("app", samples / "odd_code_main.c", samples / "odd_code.S", *SMALL)),
    ]
    # This byte chooses the job.
    yield from (each[:15] + bytes([job]) + each[16:] for each in binaries for job in (0, 2, 4))


TARGETS = {each.__name__: each for each in (profiles, compiler_files, dwarf, rewrite)}
