import importlib.util
import socket
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest
from vitrail.app.batch.cluster import as_address, require_listener

from tests.support.batches import contents, isolated, write_models, write_textured
from tests.support.image_files import png
from tests.support.processes import run, run_vitrail
from vitrail import StartupError, UsageError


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


@pytest.mark.parametrize("address", ["", "local", "head", "head:port", ":6379", "head:70000", "http://head:1", True])
def test_what_is_no_address_is_refused(address):
    with pytest.raises(UsageError, match="HOST:PORT"):
        as_address(address)


@pytest.mark.parametrize("scheme", ["", "ray://"])
def test_an_address_where_nothing_listens_is_refused(scheme):
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))
        address = as_address(f"{scheme}127.0.0.1:{own.getsockname()[1]}")
        with pytest.raises(StartupError, match="Connection refused"):
            require_listener(address)
        own.listen()
        require_listener(address)
