from vitrail.core import progress_line


def test_only_a_long_render_shows_and_a_log_gets_few_lines(monkeypatch, capsys):
    line = progress_line.ProgressLine()
    for second in range(41):
        monkeypatch.setattr(progress_line.time, "monotonic", lambda now=second: now)
        line(second / 40)

    expected = ["Tracing: 7%, about 37 s left", "Tracing: 45%, about 22 s left", "Tracing: 82%, about 7 s left"]
    assert capsys.readouterr().err.splitlines() == expected
