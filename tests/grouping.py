"""Helpers for tests of `temper groups`: tiny builds whose calls are known exactly."""

import json
import re
from pathlib import Path

from harness import run, temper

CALL_SIZE = 5


def compile_project(folder, sources, flags=None, compiler="gcc", common=("-O0", "-g")):
    """Builds `sources` (name: text) as CMake would, and leaves a compile_commands.json."""
    for name, text in sources.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    (folder / "CMakeFiles/app.dir").mkdir(parents=True, exist_ok=True)
    commands = []
    for index, name in enumerate(name for name in sources if not name.endswith(".h")):
        own = (flags or {}).get(name, [])
        words = [str(compiler), *common, *own, "-c", name, "-o", f"CMakeFiles/app.dir/{index}.o"]
        run(*words, cwd=folder)
        commands.append({"directory": str(folder), "file": name, "arguments": words})
    (folder / "compile_commands.json").write_text(json.dumps(commands))
    objects = [command["arguments"][-1] for command in commands]
    run(compiler, *common, *objects, "-o", "app", cwd=folder)
    return folder / "app"


def straight_functions(binary):
    """Maps each name to the addresses of its entry, first call and first return, in hex."""
    listing = run("objdump", "-d", "--no-show-raw-insn", "-j", ".text", binary).stdout
    found = {}
    for entry, name, body in re.findall(r"(\w+) <(\w+)>:\n(.*?)(?:\n\n|\Z)", listing, re.S):
        call, end = (re.search(rf"(\w+):\s+{word}", body) for word in ("call", "ret"))
        found[name] = (entry, call and call[1], end and end[1])
    return found


def write_profile(binary, calls):
    """Pre-aggregated text for `calls`, which maps (caller, callee) to a count."""
    functions = straight_functions(binary)
    text = ""
    for (caller, callee), count in calls.items():
        (entry, site, end), (target, _, target_end) = functions[caller], functions[callee]
        text += f"B X:0 {entry} {count} 0\nB {site} {target} {count} 0\n"
        after = f"{int(site, 16) + CALL_SIZE:x}"
        text += f"B {target_end} {after} {count} 0\nB {end} X:0 {count} 0\n"
        for first, last in (entry, site), (target, target_end), (after, end):
            text += f"F {first} {last} {count}\n"
    path = Path(f"{binary}.txt")
    path.write_text(text)
    return path


def groups(binary, profile, *options):
    """The JSON output, as each module's auxiliaries and the refusals by pair of modules."""
    found = json.loads(temper("groups", binary, "-p", profile, "--format=json", *options).stdout)
    return (
        {Path(m["name"]).name: [Path(a).name for a in m["auxiliaries"]] for m in found["modules"]},
        {
            (Path(r["caller"]).name, Path(r["callee"]).name): (r["reason"], r["detail"])
            for r in found["refusals"]
        },
    )
