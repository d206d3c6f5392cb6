import importlib.util
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest

from tests.support.batches import contents, isolated, write_models, write_textured
from tests.support.image_files import png
from tests.support.processes import run, run_vitrail


@pytest.mark.full
@pytest.mark.skipif(not importlib.util.find_spec("ray"), reason="needs the ray extra")
def test_ray_retries_and_gives_the_same_files_without_seeing_ours(tmp_path, hung_worker):
    models = write_models(tmp_path / "in", "a.obj", "crash.obj", "hang.obj", "z.obj")
    write_models(models, "damaged.obj", text="f 1 2 3")
    write_textured(models)
    (models / "sky.png").write_bytes(png(np.full((8, 16, 3), 200, np.uint8)))
    flags = ["in", "--views=2", "--resolution=32x24", "--workers=2", "--outputs=depth", "--environment=in/sky.png"]

    # All of Ray ends with the first process of its namespace. The paths of its sockets must be short.
    namespaces = isolated("--net", "--pid", "--kill-child", "--mount-proc")
    with tempfile.TemporaryDirectory() as scratch:
        scenario = [sys.executable, Path(__file__).with_name("cluster_scenario.py"), scratch, *flags, "--out=out"]
        result = run(*namespaces, *scenario, cwd=tmp_path, status=1, timeout=600)
    assert "4 rendered, 0 up to date, 2 failed." in result.stdout, result.stderr
    assert "in/crash.obj failed. Its worker was lost" in result.stderr
    assert "Cannot load 'in/damaged.obj': line 1" in result.stderr

    run_vitrail("batch", *flags, "--out=local", cwd=tmp_path, status=1)
    assert contents(tmp_path / "out", "[!.]*") == contents(tmp_path / "local", "[!.]*")
