"""The man page as groff shows it, and the completions as each shell offers them."""

import os
import pty
import re
import shlex
import subprocess

import pytest

from harness import run, temper

# What is typed, and the one word that Tab should turn its end into.
CASES = {
    "temper opt": "optimize",
    "temper merge --skip-b": "--skip-bad",
    "temper record --mode loo": "lookahead",
    "temper export app --format llvm-": "llvm-text",
    "temper export app --format=pp": "--format=pprof",
    "temper optimize app --stats=ea": "--stats=each",
    "temper optimize uniq": "unique.file",
    "temper optimize --stats uniq": "unique.file",
    "temper report app -p uniq": "unique.file",
    "temper report app --limit uniq": "uniq",
    "temper generate fi": "fish",
    "temper record -- sha256su": "sha256sum",
    "temper record -- cat uniq": "unique.file",
    "temper record -- true --trace-l": "--trace-l",
}
# Ctrl-T prints the line as it stands, and clears it.
SETUP = {
    "bash": "source ./script; show() { echo \"<<$READLINE_LINE>\"'>'; READLINE_LINE=; }; "
    "bind -x '\"\\C-t\": show'",
    "zsh": "autoload compinit; compinit -uD; fpath+=($PWD); autoload script; "
    "compdef script temper; show() { zle -I; print \"<<$BUFFER>\"'>'; BUFFER=; }; "
    "zle -N show; bindkey -e; bindkey '^T' show",
}


def commands():
    return re.findall(r"^  ([a-z]+)  ", temper("--help").stdout, re.M)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "unique.file").touch()
    return tmp_path


def read_until(terminal, pattern):
    seen = b""
    while not (found := re.search(pattern, seen)):
        seen += os.read(terminal, 4096)
    return found


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_tab_completes(folder, shell):
    temper("generate", shell, "-o", folder / "script")
    terminal, its_end = pty.openpty()
    start = ["setsid", "--ctty", shell, "--norc" if shell == "bash" else "-f", "-i"]
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], its_end)
    environment = {"PATH": "/usr/bin", "HOME": str(folder), "TERM": "dumb"}
    with subprocess.Popen(start, cwd=folder, env=environment, **streams) as process:
        os.close(its_end)
        try:
            os.write(terminal, f"{SETUP[shell]}; PS1=rea''dy\n".encode())
            read_until(terminal, b"ready")
            completed = {}
            for typed in CASES:
                os.write(terminal, f"{typed}\t\x14".encode())
                completed[typed] = read_until(terminal, rb"(?s)<<(.*)>>.*ready")[1].decode()
        finally:
            process.kill()
            os.close(terminal)
    assert {typed: line.split()[-1] for typed, line in completed.items()} == CASES


def test_fish_completes(folder):
    temper("generate", "fish", "-o", folder / "script")
    for typed, word in CASES.items():
        script = f"source script; complete -C {shlex.quote(typed)}"
        result = run("fish", "-N", "-c", script, cwd=folder, env={"HOME": folder})
        offers = [line.split("\t")[0] for line in result.stdout.splitlines()]
        assert (offers or typed.split()[-1:])[0] == word and not result.stderr, typed


def test_the_man_page_has_every_option_with_its_help():
    page = temper("generate", "man").stdout
    shown = run("groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=400n", input=page)
    assert shown.stderr == ""
    sections = dict(re.findall(r"^   (\w+)\n((?:(?:    .*)?\n)+)", shown.stdout, re.M))
    assert list(sections) == commands() and "optimize" in sections
    for name, section in sections.items():
        usage = temper(name, "--help").stdout
        assert usage.splitlines()[0] in section
        for option in re.findall(r"^  (?:-\w,)?(--[\w-]+)", usage, re.M):
            assert re.search(rf"^ +(-\w, )?{option}\b", section, re.M), (name, option)
    assert "Sample as densely as 'temper optimize' does" in sections["record"]
