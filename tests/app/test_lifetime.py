"""A `Main` that nobody closes, or that is to leave its process."""

import gc
import pickle
import threading
import weakref

import pytest

import vitrail
from tests.support.car import write_car
from tests.support.mains import PAIRS, pair_flags, pair_name
from tests.support.waiting import wait_for


class Farewell(vitrail.Layer):
    def __init__(self, said):
        self.said = said

    def on_detach(self):
        self.said.append(self.main.rendering_server.get_current_rendering_driver_name())


def start(said, *flags):
    main = vitrail.Main.setup(["--headless", "--resolution", "8x8", *flags])
    main.push_layer(Farewell(said))
    return main


@pytest.mark.parametrize("pair", PAIRS[1:3], ids=pair_name)
def test_once_dropped_it_closes_and_gives_back_its_threads_and_memory(pair, tmp_path):
    write_car(tmp_path / "car.glb")
    threads, said = set(threading.enumerate()), []
    main = start(said, *pair_flags(*pair), "--render-thread", "separate", "--hot-reload")
    main.show_scene(main.assets.load(tmp_path / "car.glb").wait_for_loaded())
    main.iteration()
    server = weakref.ref(main.rendering_server)
    wait_for(lambda: all(thread.name != "vitrail-loader" for thread in threading.enumerate()), "the loader's rest")

    del main
    gc.collect()

    assert said == [pair[0]]
    assert set(threading.enumerate()) <= threads
    assert server() is None


def test_a_scene_keeps_it_open():
    said = []
    scene = start(said).create_scene()
    gc.collect()
    assert scene.render(size=(2, 2), environment=None, background=(1, 0, 0)).color[0, 0, 0] == 255
    assert not said

    del scene
    start([]).close()  # the next one does not wait for the collector
    assert len(said) == 1


def test_it_is_not_closed_in_the_middle_of_another_ones_call(one_main):
    class Collect(vitrail.Layer):
        def on_attach(self):
            held.clear()
            gc.collect()

    said = []
    held = [start(said)]
    one_main.pop_layer(one_main.push_layer(Collect()))
    assert not said
    gc.collect()
    assert len(said) == 1


def test_neither_it_nor_what_it_made_can_be_sent_to_another_process(one_main):
    with one_main.create_scene() as scene:
        parts = one_main.rendering_server, one_main.assets, scene, scene.add_node(), scene.nodes, scene.replicate(2)
        for value in (one_main, one_main.display_server, one_main.profiler, one_main.time, *parts):
            with pytest.raises(vitrail.UsageError, match=r"Cannot pickle.*call Main\.setup"):
                pickle.dumps({"dataset": value})
