import json

from tests.support.processes import run_vitrail

NO_DESKTOP = {"XDG_RUNTIME_DIR": None}


def test_the_json_tells_what_works_and_why_not():
    env = {"VK_DRIVER_FILES": "/nonexistent.json", "VK_ICD_FILENAMES": "/nonexistent.json"}
    report = json.loads(run_vitrail("--info", "--json", "--headless", "--verbose", env=env).stdout)

    first, second, *_, last = (server["name"] for server in report["display_servers"])
    assert (first, second, last) == ("x11", "wayland", "headless")
    vulkan, opengl, _ = report["drivers"]
    assert (vulkan["adapters"], "no driver" in vulkan["error"]) == ([], True)
    assert max(adapter["limits"].get("max_texture_size", 0) for adapter in opengl["adapters"]) >= 1024
    assert [trial["works"] for trial in report["plan"]] == [False, True, True]
    assert report["chosen"] == report["plan"][1]


def test_without_a_desktop_it_shows_that_headless_works():
    text = run_vitrail("--info", env=NO_DESKTOP).stdout
    assert "x11 with vulkan (forward_plus): fails\n    There is no X server" in text
    assert "headless with vulkan (forward_plus): works, on " in text
    assert "max texture size" in text
    assert text.endswith("Nothing in the plan starts.\n")
