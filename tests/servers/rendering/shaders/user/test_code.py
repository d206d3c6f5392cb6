"""Reading files, preprocessing and reflection, which need no device; and errors, on every driver."""

import re
import struct

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from vitrail.drivers.vulkan.compiler import compile_glsl
from vitrail.drivers.vulkan.glsl import with_prelude
from vitrail.servers.rendering.device.pipeline import Binding, Pipeline, TargetLayout
from vitrail.servers.rendering.shaders.source import compose
from vitrail.servers.rendering.shaders.user import parse_shader, read_shader
from vitrail.servers.rendering.shaders.user.compiler_log import explain
from vitrail.servers.rendering.shaders.user.tokens import Line
from vitrail.servers.rendering.shaders.user.types import NUMERIC

from tests.support.shaders import OVER_ALL, program, surface
from vitrail import ShaderError


def defaults(declarations):
    parameters = parse_shader(program("1", declarations), "test").parameters
    return {name: parameter.default.tolist() for name, parameter in parameters.items()}


@pytest.mark.parametrize(
    ("declarations", "expected"),
    [
        ("uniform int a = 7 / 2 - 010 + 0x10 * (1 << 2);", {"a": 59}),
        ("uniform float a = -7 / 2, b = .5e1f;", {"a": -3, "b": 5}),
        ("const float K = 3; uniform vec3 a = vec3(vec2(K / 2), 1) * 2.0;", {"a": [3, 3, 2]}),
        ("uniform mat2 a = mat2(1, 2, 3, 4), b = mat2(2);", {"a": [[1, 3], [2, 4]], "b": [[2, 0], [0, 2]]}),
        ("uniform float a[] = float[](1, 2); uniform bool b = !false;", {"a": [1, 2], "b": True}),
        ("uniform vec2 a = normalize(vec2(0, 9));", {"a": [0, 1]}),
        ("const int N = 1 > 2 ? 3 : 1; uniform float a[N];", {"a": [0]}),
        (
            "const vec3 K = vec3(1, 2, 3.5); uniform vec2 a = -K.gr; uniform float b = floor(K[2]);",
            {"a": [-2, -1], "b": 3},
        ),
        ("#define TWICE(x) (2 * (x))\n#define N TWICE(TWICE(1) \\\n + 1)\nuniform int a = N;", {"a": 6}),
        ("#define DECLARE(n) uniform int u_##n = n;\nDECLARE(1) DECLARE(\n2)", {"u_1": 1, "u_2": 2}),
        ("#define a a\n#define F (1)\nuniform int a = F;", {"a": 1}),
        ("#if 0\n#error it's off\n#elif defined(VITRAIL) && !defined X\nuniform int a;\n#else\n?\n#endif", {"a": 0}),
        ("#define X\n#undef X\n#ifdef X\n#if 1\nuniform int a;\n#endif\n#else\nuniform int b;\n#endif", {"b": 0}),
        ("/* uniform int a;\n#type vertex\n*/ uniform int b; // uniform int c;", {"b": 0}),
    ],
)
def test_what_is_declared(declarations, expected):
    assert defaults(declarations) == expected


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.sampled_from([*NUMERIC, "Inner"]), st.integers(0, 3)), min_size=1, max_size=6))
def test_the_blocks_layout_is_the_compilers(members):
    text = "".join(f"uniform {kind} m{index}{f'[{n}]' * bool(n)};" for index, (kind, n) in enumerate(members))
    code = parse_shader(
        program("last", f"struct Inner {{ float first; vec3 v; int i; }}; {text} uniform int last;"), ""
    )
    source = compose("custom", custom=code.fragment) + "void main() { custom_fragment(vec2(1), vec2(1)); }"
    spirv = compile_glsl(with_prelude(source, ((Binding("Material", "uniforms"),),)), "fragment", "")

    words, offsets = struct.unpack(f"{len(spirv) // 4}I", spirv), {}
    for at, word in enumerate(words):
        if word == 5 << 16 | 72 and words[at + 3] == 35:  # OpMemberDecorate, Offset
            offsets.setdefault(words[at + 1], []).append(words[at + 4])
    firsts = [f"m{i}" + (f"{'[0]' * bool(n)}.first") * (kind == "Inner") for i, (kind, n) in enumerate(members)]
    packed = (code.block.pack(**{name: np.ones(code.parameters[name].type.shape)}) for name in (*firsts, "last"))
    assert [np.flatnonzero(block.view(np.uint32))[0] * 4 for block in packed] in list(offsets.values())


@pytest.fixture
def project(tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib" / "noise.glsl").write_text('#include "seed.glsl"\nfloat noise() { return seed; }\n')
    (tmp_path / "lib" / "seed.glsl").write_text('#include "noise.glsl"\nuniform float seed = 0.5;\n')
    includes = '#include "lib\\noise.glsl"\n#include <lib/../lib/noise.glsl>\n#if 0\n#include "absent"\n#endif'
    (tmp_path / "main.glsl").write_text(program("noise()", includes))
    return tmp_path


def test_includes_are_found_beside_their_file_and_count_once(project):
    code = read_shader(project / "main.glsl")
    assert [path.name for path in code.files] == ["main.glsl", "noise.glsl", "seed.glsl"]
    assert code.fragment.count("return") == 1


def test_a_missing_include_is_watched_and_reported_at_its_line(project):
    (project / "lib" / "seed.glsl").unlink()
    watched = []
    with pytest.raises(ShaderError, match=r'noise\.glsl:1: Cannot read .*seed\.glsl.*\n    #include "seed\.glsl"'):
        read_shader(project / "main.glsl", watched.append)
    assert watched[-1] == project / "lib" / "seed.glsl"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_a_file_as_editors_save_it_reads_alike(tmp_path, encoding, newline):
    clean = program("a", "uniform float a; // é\n#define B \\\n 2")
    typed = clean.replace("#type fragment", "  # type\tPixel ").replace("uniform ", "uniform\t").rstrip()
    typed = typed if encoding == "cp1252" else typed.replace("void ", "void\xa0")
    (tmp_path / "a.glsl").write_bytes(typed.replace("\n", newline).encode(encoding))
    assert read_shader(tmp_path / "a.glsl").fragment == parse_shader(clean, "a").fragment


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("uniform vec4 a", "Expected ';' after 'a'"),
        ("uniform vec5 a;", "'vec5' is no type"),
        ("uniform sampler2DShadow a;", "No texture holds depth"),
        ("float f(usampler2D a) { return 1.0; }", "cannot hold a usampler2D"),
        ("uniform sampler1D a;", "Use one of sampler2D"),
        ("uniform sampler2D a[4]; const int N = 4; vec4 b = texture(a[N], place);", "by a constant in range"),
        ("uniform sampler2D a[4]; const int N = 1; vec4 f(int m, int N) { return texture(a[N], place); }", "constant"),
        ("uniform sampler2D a[4]; vec4 f(int i) { return texture(a[i], place); }", "by a constant"),
        ("float f(float x); float a = f(1.0);", "never defines it"),
        ("uniform vec4 a[2000];", "16,384 fit"),
        ("uniform vec4 a[N];", "Cannot work out 'N'"),
        ("uniform vec4 a[0];", "at least 1"),
        ("uniform vec4 a[999999999];", "up to 4,096"),
        ("uniform vec4 a = 1.0;", "does not suit a"),
        ("uniform int a = 1 / 0;", "Cannot work out"),
        ("uniform float a : source_color;", "only hint"),
        ("in vec3 lost; vec3 f() { return lost; }", "no `out` named lost. It writes place"),
        ("void f() { if (true) {", "never closed"),
        ("void f() { g(1; }", "never closed"),
        ("/* so on", "never ends"),
        ("#ifdef X", "no #endif"),
        ("#endif", "no #if"),
        ("#inclde 'a'", "no directive #inclde"),
        ("#include a.glsl", "in quotes"),
        ("#error Set COUNT", "says: Set COUNT"),
        ("#type geometry", "no such stage"),
        ("#type vertex", "began on line 1"),
        ("float a = \u22121.0;", "no use for '\u2212'"),
        ("float a = vitrail_time;", 'Add #include "vitrail.glsl"'),
        ("int a = gl_InstanceID;", "fragment stage has no gl_InstanceID"),
        ("vec4 a = gl_Position;", "It has gl_FragColor, gl_FragCoord"),
    ],
)
def test_a_mistake_is_told_with_its_line(line, message):
    with pytest.raises(ShaderError, match=rf"^test:6: .*{re.escape(message)}.*\n    {re.escape(line)}$"):
        parse_shader(program("1", line), "test")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("void main() {}\n", "no #type line"),
        (f"#type vertex\n{OVER_ALL}", "has #type vertex. It needs"),
        (program("1") + surface(""), "and #type surface. It needs"),
        (program("1").replace("main() { color", "mian() { color"), r"fragment stage has no `void main\(\)`"),
        (surface("", vertex=OVER_ALL), "no `void vertex"),
        (program("1").replace("out vec4", "vec4"), "has no output"),
        (program("1").replace("in vec2", "in vec3"), "place is vec3 here, and vec2 in the vertex stage"),
        (program("1", "uniform int a;", f"uniform float a; {OVER_ALL}"), "a is int here, and another float at test:2"),
        (program("a[0]", "in vec4 a[14];", f"out vec4 a[14]; {OVER_ALL}"), "more than the 13 vectors"),
        (program("M0", "".join(f"#define M{n} M{n + 1} M{n + 1}\n" for n in range(60))), "passes 200,000 tokens"),
        (program("1", f"uniform int a = {'(' * 3000}1{')' * 3000};"), "too deeply"),
        (program("1", "//" + "x" * 2**20), "longer than"),
    ],
    ids=range(12),
)
def test_a_shader_that_cannot_work_is_refused(text, message):
    with pytest.raises(ShaderError, match=message):
        parse_shader(text, "test")


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.data())
def test_damaged_text_never_raises_anything_but_a_shader_error(data):
    declarations = """#define F(a, b) a##b + 1
    #if defined(X) || F(1, 2) > 3
    const int N = 2; struct S { vec2 a[N], b; sampler2D t; }; uniform S s; uniform mat2 m[] = mat2[](mat2(-1.0));
    #endif
    layout(std140) uniform B { float c; } b; float g = b.c * 2.0; uniform sampler2D t : source_color;"""
    words = re.findall(r"\w+|\s+|.", program("texture(s.t, place)", declarations))
    for _ in range(data.draw(st.integers(1, 3))):
        at = data.draw(st.integers(0, len(words) - 1))
        words[at : at + data.draw(st.integers(0, 2))] = data.draw(st.lists(st.sampled_from(words), max_size=1))
    try:
        parse_shader("".join(words), "test")
    except ShaderError as error:
        assert "test" in str(error)


@pytest.mark.parametrize("stage_name", ["vertex", "fragment", "surface"])
def test_the_compilers_errors_name_the_users_file_and_line(main, project, stage_name):
    (project / "lib" / "seed.glsl").write_text(
        "/* One,\n two */\nuniform float seed;\nfloat f() {\n\treturn sede;\n}\n"
    )
    include = '#include "lib/noise.glsl"\n'
    texts = {
        "vertex": program("1", "", include + OVER_ALL),
        "fragment": program("1", include),
        "surface": surface("", include),
    }
    (project / "main.glsl").write_text(texts[stage_name])

    with pytest.raises(
        ShaderError, match=r"main\.glsl' did not compile\.\n.*seed\.glsl:5: .*\bsede\b.*\n    return sede;"
    ):
        main.rendering_server.shader_create(project / "main.glsl")


@pytest.mark.parametrize("expression", ["1 - place.x", "pow(place.x, 2)", "f()"])
def test_only_opengl_es_refuses_integers_for_floats_and_says_so(stage, main, expression):
    text = program(expression, "float f() { float x = 1; return x; }" * (expression == "f()"))
    if main.startup.rendering_driver != "opengl3_es":
        assert stage.server.shader_create(text)
        return
    with pytest.raises(ShaderError, match=r"(?s)shader:[67]: .*does not convert integers to floats implicitly"):
        stage.server.shader_create(text)


@pytest.mark.parametrize(
    "log",
    [
        "ERROR: 0:2: bad userVname\nERROR: 0:2: '' : compilation terminated\nERROR: 2 compilation errors.",
        "0:1(3): warning: unused\n0:2(14): error: bad userVname",
        "0(1) : warning C7050: unused\n0(2) : error C1008: bad userVname",
    ],
    ids=["glslang", "Mesa", "NVIDIA"],
)
def test_each_vendors_log_is_understood(log):
    pipeline = Pipeline(label="", vertex="", fragment="a // @0\nb // @1", targets=TargetLayout(()))
    origins = [Line("a.glsl", 8, "fine"), Line("a.glsl", 9, "  wrong")]
    assert (
        explain(f"The fragment shader:\n{log}", pipeline.vertex, pipeline.fragment, origins, "Vulkan")
        == "a.glsl:9: bad name\n    wrong"
    )
