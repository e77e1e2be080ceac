"""What `temper groups` recovers of LTO's gain on cmark-gfm, and its time on a million edges."""

import random
import re
import statistics
from pathlib import Path

from bench import timing
from bench.tools import TEMPER, Word, run, work_folder
from bench.workloads import markdown
from bench.workloads.compiled import CLANG_22, GCC_12, Compiler

MODULES, FUNCTIONS_EACH, TARGETS_EACH = 500, 20, 100


def choose_groups(plain: Path, kind: str) -> Path:
    profile, output = plain.with_name("train.data"), plain.with_name(f"groups.{kind}")
    if not profile.exists():
        run(TEMPER, "record", "--training", "-o", profile, "--", plain, markdown.document("train"))
    run(TEMPER, "groups", plain, "-p", profile, "--format", kind, "-o", output)
    return output


def build_variants(compiler: Compiler) -> dict[str, Path]:
    plain = markdown.build(compiler, "plain")
    linker = "-fuse-ld=lld" if compiler is CLANG_22 else ""
    variants = {
        "plain": plain,
        "plain again": plain,
        "lto": markdown.build(compiler, "lto", f"-flto {linker}"),
        "cmake groups": markdown.build(compiler, "grouped", groups=choose_groups(plain, "cmake")),
    }
    if compiler is CLANG_22:
        # With no usual imports, the workload accounts for all the inlining between files.
        workload = choose_groups(plain, "thinlto")
        flags = f"-Wl,-mllvm,-import-instr-limit=0,-mllvm,-thinlto-workload-def={workload}"
        (work_folder(f"markdown/{compiler.name}/workload") / "cmark").unlink(missing_ok=True)
        variants["thinlto workload"] = markdown.build(
            compiler, "workload", f"-flto=thin {linker} {flags}"
        )
    return variants


def compare_builds(compiler: Compiler) -> None:
    variants = build_variants(compiler)
    arguments = [markdown.document("test")]
    if len({run(binary, *arguments) for binary in variants.values()}) != 1:
        raise SystemExit(f"the {compiler.name} builds print different results")
    timing.evict(*variants.values())
    jobs = {name: timing.Job([binary, *arguments]) for name, binary in variants.items()}
    costs = timing.interleave(jobs, rounds=31)
    plain = costs.pop("plain")
    print(f"  cmark-gfm, {compiler.name}: {timing.median(plain):.3f} s at -O2")
    for name, own in costs.items():
        line = f"    {name:<18}{timing.speedup(plain, own)}"
        if name not in ("plain again", "lto"):
            line += f"  {share_of_gain(plain, costs['lto'], own)} of LTO's gain"
        print(line, flush=True)


def share_of_gain(plain: list[timing.Cost], lto: list[timing.Cost], own: list[timing.Cost]) -> str:
    """Seconds saved, as a share of those that LTO saves, with a 95% bootstrap interval."""
    savings = [(p.cpu - o.cpu, p.cpu - best.cpu) for p, best, o in zip(plain, lto, own)]

    def share(rounds: list[tuple[float, float]]) -> float:
        return statistics.median(r[0] for r in rounds) / statistics.median(r[1] for r in rounds)

    sampler = random.Random(1)
    shares = sorted(share(sampler.choices(savings, k=len(savings))) for _ in range(2000))
    return f"{share(savings):.0%} [{shares[50]:.0%}, {shares[-51]:.0%}]"


def many_functions() -> Path:
    """A program whose every function makes one indirect call."""
    folder = work_folder("groups")
    if not (folder / "program").exists():
        for module in range(MODULES):
            bodies = (
                f"void f{module}_{index}(void (*next)(void)) {{ next(); }}\n"
                for index in range(FUNCTIONS_EACH)
            )
            (folder / f"m{module}.c").write_text("".join(bodies))
        (folder / "main.c").write_text("int main(void) { return 0; }\n")
        sources = sorted(path.name for path in folder.glob("*.c"))
        run("gcc", "-O0", "-g", *sources, "-o", "program", cwd=folder)
    return folder / "program"


def million_edges(program: Path, name: str, skew: float) -> Path:
    """Pre-aggregated text with random targets, and counts from a Pareto distribution."""
    path = program.with_name(f"{name}.txt")
    if not path.exists():
        listing = run("objdump", "-d", "--no-show-raw-insn", program)
        functions = re.findall(
            r"(\w+) <f\d+_\d+>:.*?(\w+):\s+call.*?(\w+):.*?(\w+):\s+ret", listing, re.S
        )
        rng = random.Random(1)
        entries = [function[0] for function in functions]
        lines = []
        for entry, site, after, end in functions:
            others = [other for other in rng.sample(entries, TARGETS_EACH + 1) if other != entry]
            counts = {callee: int(10 * rng.paretovariate(skew)) for callee in others[:TARGETS_EACH]}
            lines += [f"B {site} {callee} {count} 0\n" for callee, count in counts.items()]
            # The rest of each function's way, without which its counts would not add up.
            total = sum(counts.values())
            lines.append(f"B X:0 {entry} {total} 0\nF {entry} {site} {total}\n")
            lines.append(f"B X:0 {after} {total} 0\nF {after} {end} {total}\n")
            lines.append(f"B {end} X:0 {total} 0\n")
        path.write_text("".join(lines))
    return path


def time_large_graphs() -> None:
    program = many_functions()
    for name, skew in ("even", 10.0), ("skewed", 1.0):
        command: list[Word] = [TEMPER, "groups", program, "-p", million_edges(program, name, skew)]
        jobs = {
            "3 GiB": timing.Job(command),
            "no limit": timing.Job([*command, "--max-memory=999G"]),
        }
        for limit, costs in timing.interleave(jobs, rounds=3, warm_up=False).items():
            seconds, memory = timing.median(costs), timing.median(costs, timing.memory)
            print(f"  1,000,000 {name} edges, {limit}: {seconds:.2f} s, {memory:.0f} MiB")


def main() -> None:
    for compiler in GCC_12, CLANG_22:
        compare_builds(compiler)
    time_large_graphs()
