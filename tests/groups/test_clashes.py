"""Unity groups keep apart files that would fail to compile, or change meaning, as one."""

import pytest
from grouping import compile_project, groups, write_profile
from harness import run, temper_error

GUARDED = "#ifndef H\n#define H\n{}\n#endif\n"
USES_HEADER = '#include "shared.h"\n'


def case(name, first, second=None, header="", language="c"):
    return pytest.param(name, first, second or first, header, language, id=f"{name}-{language}")


def group_pair(folder, first, second, header, language):
    linkage = 'extern "C" ' if language == "cpp" else ""
    sources = {
        f"a.{language}": f"{first}\n{linkage}int b(void);\nint main(void) {{ return b(); }}\n",
        f"b.{language}": f"{second}\n{linkage}int b(void) {{ return 0; }}\n",
        "shared.h": header,
    }
    binary = compile_project(folder, sources, common=["-O0", "-g"])
    return binary, write_profile(binary, {("main", "b"): 1000})


@pytest.mark.parametrize(
    "name, first, second, header, language",
    [
        case("count", "static int count;"),
        case("unused", "static inline int unused(void) { return 1; }"),
        case("second", "static int p = 1, second[2];", "int second;"),
        case("hook", "static int (*hook)(int);"),
        case("node", "struct node { int a; };", "struct node { long b; };"),
        case("word", "typedef int word;", "typedef long word;"),
        case("DONE", "enum { BUSY, DONE = 4 };", "enum state { DONE };"),
        case("SIZE", "#define SIZE 1", "#ifndef SIZE\n#define SIZE 2\n#endif"),
        case("low", "int f(int low) { return low; }", "#define \\\r\n low 3"),
        case(
            "rand",
            "static int rand(void) { return 4; }",
            "#include <stdlib.h>\nint f(void) { return rand(); }",
        ),
        case("NDEBUG", "#define NDEBUG\n#include <assert.h>", "#include <assert.h>"),
        case(
            "WIDE",
            "#define WIDE\n" + USES_HEADER,
            USES_HEADER,
            GUARDED.format("#ifdef WIDE\n#endif"),
        ),
        case("own", USES_HEADER, header=GUARDED.format("static int own;")),
        case(
            "next",
            USES_HEADER,
            header=GUARDED.format("static inline int next(void) { static int n; return ++n; }"),
        ),
        case("bare", USES_HEADER, header="struct bare { int a; };"),
        case(
            "made_x",
            USES_HEADER + "MAKE(x)",
            header=GUARDED.format("#define MAKE(n) static void made_##n(void) {}"),
        ),
        case("#pragma pack ( 1 )", "#pragma pack(1)", "int other;"),
        case(
            "after",
            "#if 1\nint f(int a) {\n#else\nint f() {\n#endif\nreturn 0; }\ntypedef int after;",
            "typedef long after;",
        ),
        case("tagged", "static __attribute__((unused)) inline int tagged(void) { return 0; }"),
        case("hidden", "namespace n { namespace { inline void hidden() {} } }", language="cpp"),
        case("braced", "static int braced{3};", language="cpp"),
        case("kLimit", "const int kLimit = 3;", language="cpp"),
        case("Alias", "using Alias = int;", "using Alias = long;", language="cpp"),
        case(
            "pick",
            "static int pick(int) { return 1; }",
            "static int pick(long) { return 2; }",
            language="cpp",
        ),
        case("Box", "template <class T> struct Box { T t; };", language="cpp"),
        case(
            "using namespace n", "namespace n {}\nusing namespace n;", "int other;", language="cpp"
        ),
    ],
)
def test_a_clash_is_named(tmp_path, name, first, second, header, language):
    found, refusals = groups(*group_pair(tmp_path, first, second, header, language), "--unity")
    assert not any(found.values())
    [(reason, detail)] = refusals.values()
    assert (reason, detail.split(" in ")[0]) == ("names", name)


@pytest.mark.parametrize(
    "name, first, second, header, language",
    [
        case("local", "static int count;", "int f(void) { static int count; return ++count; }"),
        case("comment", "static int count;", '/* static int count; */ char s[] = "int count;";'),
        case("alike", "#define MIN(a, b) ((a) < (b) ? (a) : (b))"),
        case("undone", "#define N 1\n#undef N", "#define N 2\n#undef N"),
        case(
            "header",
            USES_HEADER + "int f(void) { return g(); }",
            USES_HEADER + "int h(void) { return g(); }",
            GUARDED.format("static int g(void) { return 1; }"),
        ),
        case("once", USES_HEADER, header="#pragma once\ntypedef struct { int a; } pair;"),
        case(
            "base",
            USES_HEADER + "struct A : Base {};",
            USES_HEADER + "namespace { class B final : public Base {}; }",
            GUARDED.format("struct Base {};"),
            "cpp",
        ),
        case("raw", 'auto s = R"(\nstatic int x; )";', "static int x;", language="cpp"),
        case(
            "members",
            "struct A { int size(); };\nint A::size() { return 1; }",
            "struct B { int size(); };\nint B::size() { return 2; }",
            language="cpp",
        ),
    ],
)
def test_harmless_likeness_is_no_clash(tmp_path, name, first, second, header, language):
    found, refusals = groups(*group_pair(tmp_path, first, second, header, language), "--unity")
    assert (found[f"a.{language}"], refusals) == ([f"b.{language}"], {})
    unity = f'#include "a.{language}"\n#include "b.{language}"\n'
    run("gcc", "-fsyntax-only", "-x", language.replace("pp", "++"), "-", input=unity, cwd=tmp_path)


def test_a_missing_source_is_an_error(tmp_path):
    binary, profile = group_pair(tmp_path, "", "", "", "c")
    (tmp_path / "b.c").unlink()
    assert "b.c: the source is missing" in temper_error("groups", binary, "-p", profile, "--unity")
