import asyncio
import html
import re
import sys

import numpy as np
import pytest
from jupyter_client import BlockingKernelClient, write_connection_file

import vitrail
from tests.support.displays import background
from tests.support.streams import Client, decode
from tests.support.waiting import wait_for


@pytest.fixture
def cell(tmp_path):
    """Run a cell in a real kernel, and return its outputs by their types."""
    # Sockets in the current folder: ports that are free now might be taken by the time that the kernel starts.
    file, _ = write_connection_file(str(tmp_path / "kernel.json"), transport="ipc", ip="kernel", key=b"test")
    client = BlockingKernelClient(connection_file=file)
    client.load_connection_file()

    def cell(code):
        outputs = {}

        def note(message):
            outputs.update(message["content"].get("data", {}))

        reply = client.execute_interactive(code, timeout=120, output_hook=note)["content"]
        assert reply["status"] == "ok", reply
        return outputs

    with background(sys.executable, "-m", "ipykernel_launcher", "-f", file, env={"IPYTHONDIR": str(tmp_path)}):
        client.start_channels(hb=False)  # by its heartbeat, a kernel that starts slowly counts as dead
        client.wait_for_ready(120)
        yield cell
        client.stop_channels()


def test_one_call_shows_a_live_view_while_further_cells_run(cell, car):
    output = cell("import vitrail; view = vitrail.NotebookView('car.glb', height=200); view")["text/html"]
    assert "height: 200px" in output
    assert cell("view.main.frame_count")["text/plain"] == "0"  # nobody is watching
    cell("view.main.display_server.window_set_size((64, 48))")
    with Client(html.unescape(re.search('src="(.*?)"', output)[1])) as page:
        wait_for(lambda: page.listen().formats[-1:] == ["PNG"], "the car")
        assert decode(page.files[-1]).std() > 10
        cell("view.main.current_scene.set_environment(background=(0, 1, 0))")
        wait_for(lambda: np.array_equal(decode(page.listen().files[-1])[0, 0], (0, 255, 0)), "the change")
    loops = "import asyncio; sum('vitrail' in task.get_name() for task in asyncio.all_tasks())"
    assert cell(f"vitrail.NotebookView(view.main); {loops}")["text/plain"] == "1"
    cell("view.close()")
    wait_for(lambda: cell(loops)["text/plain"] == "0", "the frames to end")


def test_a_failing_frame_stops_the_view_and_leaves_its_main_open(caplog):
    class Faulty(vitrail.Layer):
        def on_update(self, timestep):
            raise KeyError("mine")

    async def notebook():
        with vitrail.Main.setup(["--display-driver", "stream", "--resolution", "8x8"]) as main:
            layer = main.push_layer(Faulty())
            with Client(main.display_server.url):
                await vitrail.NotebookView(main)._frames
                main.pop_layer(layer)
                main.quit()
                await asyncio.wait([vitrail.NotebookView(main)._frames])
            assert main.frame_count == 1 and not main.display_server.windows

    asyncio.run(notebook())
    assert "KeyError: 'mine'" in caplog.text


def test_a_wrong_place_or_main_is_refused(one_main):
    async def notebook():
        vitrail.NotebookView(one_main)

    with pytest.raises(vitrail.UsageError, match="Jupyter kernel"):
        vitrail.NotebookView()
    with pytest.raises(vitrail.UsageError, match="display server 'headless'"):
        asyncio.run(notebook())
