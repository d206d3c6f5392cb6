from dataclasses import replace
from types import SimpleNamespace

import pytest
from vitrail.app.batch import worker
from vitrail.app.batch.cluster import gpu_share
from vitrail.servers.rendering.device.interface import AdapterType


def test_workers_go_round_the_working_gpus_of_the_best_kind(one_main, monkeypatch):
    kinds = [AdapterType.INTEGRATED, *[AdapterType.DISCRETE] * 3, AdapterType.CPU]
    adapters = [
        replace(one_main.startup.adapter, index=n, type=kind, problem="old" * (n == 2)) for n, kind in enumerate(kinds)
    ]

    def setup(flags):
        index = next((int(flag.partition("=")[2]) for flag in flags if flag.startswith("--gpu-index")), 1)
        return SimpleNamespace(
            startup=replace(one_main.startup, adapter=adapters[index]),
            display_server=SimpleNamespace(rendering_context=SimpleNamespace(adapters=lambda: adapters)),
            close=lambda: None,
        )

    monkeypatch.setattr(worker.Main, "setup", setup)
    assert [worker._start_renderer([], number).startup.adapter.index for number in range(4)] == [1, 3, 1, 3]


@pytest.mark.parametrize(
    ("workers", "gpus", "share"), [(4, 0, 0), (2, 8, 1), (8, 4, 0.5), (5, 2, 0.3333), (6, 1, 0.1666)]
)
def test_all_of_rays_workers_fit_on_its_gpus(workers, gpus, share):
    assert gpu_share(workers, gpus) == share
