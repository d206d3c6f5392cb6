import contextlib

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from vitrail.core.settings import declared

from vitrail import ProjectSettings, SettingsError

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150, suppress_health_check=HealthCheck)

numbers = st.integers(-(2**63), 2**63 - 1) | st.floats(allow_nan=False)
scalars = numbers | st.booleans() | st.text() | st.tuples(numbers, numbers)
values = st.recursive(scalars, lambda inner: st.lists(inner) | st.dictionaries(scalars, inner), max_leaves=6)
keys = st.text(min_size=1) | st.text('ab/ ]["=;#\n', min_size=1, max_size=4) | st.sampled_from(["a", "a/a", "a/b"])

PIECES = [*'=[]{}(),:;#"\\&- \n\ra1.', "\nk=", "\n[a]\n", "null", "Color(", "Object(A,", "Array[", "\\u", "#ff0000"]
PIECES += [f"\n{key}=" for key in list(declared.BY_KEY)[::4]]
texts = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)
layouts = st.lists(st.sampled_from(["a=1 ", "b=word\n", "[a] ", "\n", "; c\n", 'a="x"', "b=[\n1]", "[]"])).map("".join)


@seeded
@given(layouts, st.dictionaries(keys, values | st.none(), max_size=5))
def test_what_is_saved_loads_equal(load, tmp_path, layout, changes):
    try:
        saved = load(layout)
    except SettingsError:
        saved = load("")
    before = saved.keys()
    expected = {key: saved.get(key) for key in before} | changes
    for key, value in changes.items():
        saved.set(key, value)
    saved.save()

    loaded = ProjectSettings.load(tmp_path, features=[])
    after = loaded.keys()
    assert {key: loaded.get(key) for key in after} == {k: v for k, v in expected.items() if v is not None}


@settings(seeded, max_examples=500)
@given(texts | texts.map("k=".__add__) | st.text() | st.binary())
def test_any_text_gives_settings_or_a_settings_error(load, text):
    with contextlib.suppress(SettingsError):
        loaded = load(text)
        written = loaded.keys()
        assert all(loaded.get(key) is not None for key in written)
        for setting in declared.BY_KEY.values():
            loaded.value(setting)
