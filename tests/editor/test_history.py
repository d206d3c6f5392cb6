from vitrail.editor.history import History

from vitrail import UsageError


def test_edits_merge_until_sealed_and_a_new_one_ends_redo():
    history, values = History(), [0]
    for value in (1, 2, None, 3):
        history.seal() if value is None else history.change("Size", values.append, values[-1], value)
    for step, expected in (history.undo, 2), (history.undo, 0), (history.undo, 0), (history.redo, 2):
        step()
        assert values[-1] == expected
    history.change("Size", values.append, 2, 9)
    history.redo()
    assert values[-1] == 9 and len(history.done) == 2


def test_a_refused_value_is_reported_and_leaves_no_edit(caplog):
    def refuse(value):
        raise UsageError(f"{value} is too large.")

    history = History()
    history.change("Size", refuse, 0, 7)
    assert not history.done and caplog.messages == ["7 is too large."]
