import platformdirs
import pytest
from vitrail.core.disk_cache import PREBUILT_PACKAGE, cache_folder, cached, key_of


@pytest.fixture
def is_made(tmp_path, monkeypatch):
    """Use an entry of 0.3 MB in a cache of 1 MB, and tell whether it had to be made."""
    monkeypatch.setenv("VITRAIL_CACHE_DIR", str(tmp_path))
    monkeypatch.setenv("VITRAIL_CACHE_MB", "1")

    def use(name, kind="skies", size=300_000):
        made = []
        assert cached(kind, [name.encode()], size, lambda: made.append(name) or bytes(size)) == bytes(size)
        return bool(made)

    return use


def test_the_least_recently_used_entry_is_dropped(is_made, tmp_path):
    assert [is_made("a"), is_made("b", "spirv"), is_made("c"), is_made("a"), is_made("d")] == [1, 1, 1, 0, 1]
    assert [is_made("a"), is_made("c"), is_made("d"), is_made("b", "spirv")] == [0, 0, 0, 1]
    assert sum(file.stat().st_size for file in tmp_path.glob("*/*")) <= 1e6


def test_an_entry_past_the_limit_displaces_nothing(is_made):
    assert [is_made("a"), is_made("b", size=2_000_000), is_made("b", size=2_000_000), is_made("a")] == [1, 1, 1, 0]


def test_a_limit_of_0_empties_it_of_our_files_alone(is_made, tmp_path, monkeypatch):
    is_made("a")
    (tmp_path / "blobs").mkdir()
    (tmp_path / "blobs" / ("0" * 64)).write_text("mine")
    (tmp_path / "skies/notes.txt").write_text("mine")
    monkeypatch.setenv("VITRAIL_CACHE_MB", "0")
    is_made("b")
    assert [file.read_text() for file in tmp_path.glob("*/*")] == ["mine", "mine"]


@pytest.mark.parametrize("limit", ["1GB", "-1", "nan"])
def test_a_limit_that_is_no_size_gives_one_warning(is_made, monkeypatch, caplog, limit):
    monkeypatch.setenv("VITRAIL_CACHE_MB", limit)
    assert [is_made("a"), is_made("b"), is_made("a"), len(caplog.records)] == [1, 1, 0, 1]


def test_a_prebuilt_entry_serves_only_whole_and_for_the_inputs_that_it_was_made_from(is_made, tmp_path, monkeypatch):
    folder = tmp_path / "site" / PREBUILT_PACKAGE / "tables"
    folder.mkdir(parents=True)
    (folder / key_of([b"built"])).write_bytes(bytes(8))
    (folder / key_of([b"cut short"])).write_bytes(bytes(4))
    monkeypatch.syspath_prepend(tmp_path / "site")

    assert [is_made(name, "tables", 8) for name in ("built", "built, then edited", "cut short")] == [False, True, True]


@pytest.mark.parametrize("named", ["", "/some/where"])
def test_the_folder_is_the_systems_usual_one(monkeypatch, named):
    monkeypatch.delenv("VITRAIL_CACHE_DIR")
    monkeypatch.setenv("XDG_CACHE_HOME", named)
    assert cache_folder() == platformdirs.user_cache_path("vitrail", appauthor=False)
