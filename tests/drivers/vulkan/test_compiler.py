"""The two shader compilers, and the cache in front of them."""

import shutil
import zlib
from concurrent.futures import ThreadPoolExecutor

import pytest
from vitrail.drivers.vulkan import compiler

from tests.support.devices import Bench
from tests.support.opengl import assert_draws
from tests.support.processes import run_python
from vitrail import DeviceError, ShaderError

SOURCE = "#version 450\nlayout(location = 0) out vec4 color;\nvoid main() { color = vec4(0.25); }"
MAGIC = (0x07230203).to_bytes(4, "little")


@pytest.fixture(autouse=True)
def cache(monkeypatch, tmp_path):
    monkeypatch.setenv("VITRAIL_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(compiler, "_find_compiler", compiler._find_compiler.__wrapped__)
    return tmp_path / "cache"


def compile_it(source=SOURCE, stage="fragment"):
    return compiler.compile_glsl(source, stage, "sample")


def remove_compilers(monkeypatch):
    monkeypatch.setattr(compiler, "_library", lambda: None)
    monkeypatch.setenv("PATH", "")


def test_a_cached_shader_needs_no_compiler_and_another_names_what_to_install(monkeypatch):
    spirv = compile_it()
    remove_compilers(monkeypatch)

    assert spirv.startswith(MAGIC) and compile_it() == spirv
    for source, stage in [(SOURCE + " ", "fragment"), (SOURCE, "vertex")]:
        with pytest.raises(DeviceError, match=r"shader compiler.*glslang-tools"):
            compile_it(source, stage)


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:-4], lambda data: data[:-1] + b"\xff"])
def test_a_damaged_cache_file_is_made_again(cache, damage):
    spirv = compile_it()
    (file,) = cache.glob("*/*")
    whole = file.read_bytes()
    file.write_bytes(damage(whole))

    assert compile_it() == spirv and file.read_bytes() == whole


def test_a_prebuilt_shader_that_was_cut_short_is_compiled(monkeypatch):
    monkeypatch.setattr(compiler, "prebuilt", lambda *_: zlib.compress(bytes(64))[:-5])
    assert compile_it().startswith(MAGIC)


def test_an_unwritable_cache_only_costs_time(cache):
    cache.write_text("a file where the folder should be")
    assert compile_it().startswith(MAGIC)


def test_threads_that_compile_one_shader_at_once_leave_one_file(cache):
    with ThreadPoolExecutor(4) as pool:
        results = set(pool.map(compile_it, [SOURCE] * 8))
    assert len(results) == len(list(cache.glob("*/*"))) == 1


@pytest.mark.skipif(not shutil.which("glslangValidator"), reason="needs glslangValidator")
def test_without_the_library_the_program_compiles_and_reports_alike(monkeypatch, start):
    monkeypatch.setattr(compiler, "_library", lambda: None)
    device = start().create_device()

    assert_draws(device)
    with pytest.raises(ShaderError, match=r"(?s)fragment shader of 'test'.*ERROR: 0:2:.*missing"):
        Bench(device).pipeline("void main() {\n    missing;\n}")


def test_processes_that_compile_at_once_share_one_cache(cache):
    code = f"""
from vitrail.drivers.vulkan.compiler import compile_glsl
print([compile_glsl({SOURCE!r} + " " * spaces, "fragment", "sample").hex() for spaces in range(20)])"""
    with ThreadPoolExecutor(3) as pool:
        printed = {done.stdout for done in pool.map(run_python, [code] * 3)}

    assert len(printed) == 1 and compile_it().hex() in printed.pop()
    assert len(list(cache.glob("*/*"))) == 20


def test_a_process_that_compiled_a_ray_query_ends_well():
    """With that variable, glibc spoils freed memory, so that reading it is sure to go wrong."""
    script = """
from vitrail.drivers.vulkan import compiler, glsl
from vitrail.servers.rendering.device.pipeline import Binding, Pipeline, TargetLayout

query = "rayQueryEXT query; rayQueryInitializeEXT(query, scene, 0u, 1u, vec3(0.0), 0.0, vec3(1.0), 1.0);"
fragment, groups = f"ACCELERATION_STRUCTURE(scene); void main() {{ {query} }}", ((Binding("scene", "structure"),),)
pipeline = Pipeline(label="", vertex="", fragment=fragment, targets=TargetLayout(()), groups=groups)
source = glsl.stage_sources(pipeline, is_old_lavapipe=False, tests_depth_late=False)["fragment"]
print(b"SPV_KHR_ray_query" in compiler.compile_glsl(source, "fragment", "query"))
"""
    assert run_python(script, env={"MALLOC_PERTURB_": 165, "VITRAIL_CACHE_MB": 0}).stdout.strip() == "True"
