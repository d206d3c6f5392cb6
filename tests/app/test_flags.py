import contextlib
import re
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from vitrail.app.flags import FlagError, _Parser, parse_flags
from vitrail.core.settings import declared

from tests.support.processes import ROOT
from vitrail import UsageError

FLAGS = _Parser()._names


def test_spellings():
    flags = parse_flags(["--resolution=8x6", Path("a.glb"), "--position", "-1920,0", "--path=~/game", "-fv"])
    assert (flags.resolution, flags.scene, flags.position) == ((8, 6), Path("a.glb"), (-1920, 0))
    assert (flags.path, flags.fullscreen, flags.verbose) == (Path.home() / "game", True, True)


def test_the_last_of_a_repeated_flag_counts():
    assert parse_flags(["--headless", "--display-driver", "x11"]).display_driver == "x11"
    assert parse_flags(["--quit-after", "5", "--quit"]).quit_after == 1


@pytest.mark.parametrize("separator", ["--", "++"])
def test_what_follows_the_separator_is_the_users(separator):
    flags = parse_flags([separator, "--headless", "--", "a.glb"])
    assert (flags.user_args, flags.display_driver, flags.scene) == (("--headless", "--", "a.glb"), None, None)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--headles", r"Did you mean --headless\?(.|\n)*The flags are: --always-on-top, "),
        ("--res=8x6", "Unknown flag --res\\."),
        ("--resolution", "--resolution: expected one argument"),
        ("--resolution 800", "'800' is not two whole numbers .* like 1280x720"),
        ("--resolution 0x600", "from 1 to"),
        ("--position 1x2", "like 100,50"),
        ("--fixed-fps 0", "--fixed-fps: '0' is not a whole number from 1"),
        ("--quit-after -1", "from 0 to"),
        ("--gpu-index 1.5", "not a whole number"),
        ("--time-scale nan", "from 0 to a million"),
        ("--script=", "the path is empty"),
        ("my car.glb", "'car.glb'.* Quote a path"),
        ("--json", "format of --info"),
        ("--no-denoise", "Give --samples too"),
    ],
)
def test_a_mistake_is_named(words, message):
    with pytest.raises(FlagError, match=message):
        parse_flags(words.split())


@pytest.mark.parametrize("arguments", ["--headless", None, ["--quit-after", 3], [b"a.glb"], ["a\0"]])
def test_flags_are_a_list_of_strings(arguments):
    with pytest.raises(UsageError, match="list of strings"):
        parse_flags(arguments)


@pytest.mark.parametrize(("flag", "text"), [("--help", "--rendering-driver NAME"), ("--version", r"^Vitrail \d+\.\d+")])
def test_help_and_version_print_and_exit(flag, text, capsys):
    with pytest.raises(SystemExit, match="0"):
        parse_flags([flag])
    assert re.search(text, capsys.readouterr().out)


@settings(derandomize=True, database=None, deadline=None, max_examples=100, suppress_health_check=list(HealthCheck))
@given(st.lists(st.sampled_from([*FLAGS[1:-1], "1", "-1", "2x2"]) | st.text("-=x,.1e²~ ", max_size=5), max_size=4))
def test_any_words_give_flags_or_a_flag_error(words):
    with contextlib.suppress(FlagError):
        assert parse_flags(words).time_scale >= 0


def test_every_flag_and_setting_has_a_test_and_every_flag_is_in_the_manual():
    tests = "".join(file.read_text(encoding="utf-8") for file in (ROOT / "tests").rglob("*.py"))
    manual = (ROOT / "docs" / "startup.md").read_text(encoding="utf-8")
    assert [flag for flag in FLAGS if not re.search(rf"{flag}(?![\w-])", tests) or f"`{flag}" not in manual] == []
    assert [key for key in declared.BY_KEY if not re.search(rf'["/]{key.rpartition("/")[2]}["=]', tests)] == []
