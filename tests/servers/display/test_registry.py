import pytest
from vitrail.platform.builtin import register_builtin_servers
from vitrail.servers.display.registry import Entry, Registry

from tests.support.display_servers import Blank, registered
from vitrail import DisplayError, DisplayRequest, DisplayServer, UsageError


def drivers():
    return ["vulkan"]


def names():
    return [DisplayServer.get_create_function_name(i) for i in range(DisplayServer.get_create_function_count())]


@pytest.fixture
def registry():
    registry = Registry()
    register_builtin_servers(registry, "linux")
    return registry


def test_a_new_server_comes_just_before_headless():
    before = names()
    with registered("mine", Blank, ["opengl3"]):
        assert names() == [*before[:-1], "mine", "headless"]
        assert DisplayServer.get_create_function_rendering_drivers(len(before) - 1) == ["opengl3"]
    assert names() == before


def test_the_table_holds_64_servers(registry):
    for number in range(64 - len(registry.entries)):
        registry.register(f"server{number}", Blank, drivers)
    with pytest.raises(UsageError, match="full, at 64"):
        registry.register("another", Blank, drivers)
    assert len(registry.entries) == 64 and registry.names()[-1] == "headless"


@pytest.mark.parametrize("name", ["x11", "headless", "", "two words", " x", "default", None, 3])
def test_a_taken_or_unusable_name_is_refused(registry, name):
    before = registry.entries
    with pytest.raises(UsageError, match="Cannot register"):
        registry.register(name, Blank, drivers)
    assert registry.entries == before


def test_a_list_in_place_of_the_drivers_function_is_refused(registry):
    with pytest.raises(UsageError, match="function that lists its drivers"):
        registry.register("mine", Blank, ["vulkan"])


def test_headless_stays_and_starts_only_when_named(registry):
    assert registry.find("headless").explicit_only
    with pytest.raises(UsageError, match="Cannot unregister"):
        registry.unregister("headless")


@pytest.mark.parametrize("index", [-1, 99, "0", None])
def test_an_index_outside_the_table_is_refused(index):
    with pytest.raises(UsageError, match="Pass an index below"):
        DisplayServer.get_create_function_name(index)


class Forgetful(Blank):
    def __init__(self, request):
        pass


@pytest.mark.parametrize(
    ("create", "cause"),
    [(lambda request: 1 / 0, "ZeroDivisionError"), (lambda request: None, "returned None"), (Forgetful, r"super\(\)")],
)
def test_an_authors_mistake_is_a_display_error_that_names_the_server(create, cause):
    with pytest.raises(DisplayError, match=f"'mine' failed to start.*{cause}"):
        Entry("mine", create, drivers).create(DisplayRequest())


def test_a_single_name_is_no_list_of_drivers():
    with pytest.raises(DisplayError, match="expected a list of names"):
        Entry("mine", Blank, lambda: "vulkan").drivers()


def test_the_drivers_may_come_from_a_generator():
    assert Entry("mine", Blank, lambda: iter(drivers())).drivers() == ("vulkan",)


def test_a_server_that_fails_half_way_is_undone():
    undone = []

    class HalfWay(Blank):
        def __init__(self, request):
            super().__init__(request)
            self.cleanup.callback(undone.append, self)
            raise OSError("no cable")

    with pytest.raises(DisplayError, match="no cable"):
        Entry("mine", HalfWay, drivers).create(DisplayRequest())
    (server,) = undone
    server.rendering_context.close.assert_called_once()
    assert server.get_window_list() == []
