"""Layers, input and time in a running `Main`. The clock is fake, so nothing here sleeps."""

import signal

import pytest

import vitrail
from vitrail import InputEventKey, Key, UsageError, WindowEvent, WindowNotification

RUN, PHYSICS = "application/run/", "physics/common/"
CLOSE = WindowNotification(what=WindowEvent.CLOSE_REQUEST)


class Hooks(vitrail.Layer):
    def __init__(self, **hooks):
        vars(self).update(hooks)


def noting(name, notes):
    hooks = (hook for hook in vars(vitrail.Layer) if hook.startswith("on_"))
    return Hooks(**{hook: lambda *_, hook=hook: notes.append(f"{name}.{hook[3:]}") for hook in hooks})


def frames(main, clock, durations):
    """The time step and the fixed steps of frames that each begin this long after the one before has ended."""
    deltas, steps = [], []
    main.push_layer(Hooks(on_update=deltas.append, on_fixed_update=lambda step: steps[-1].append(step)))
    for duration in durations:
        clock.now += duration
        steps.append([])
        main.iteration()
    return deltas, steps


def test_the_order_of_calls(start):
    main, notes = start("--fixed-fps", "60"), []
    main.push_overlay(noting("top", notes))
    main.push_layer(noting("low", notes))
    main.display_server.push_event(InputEventKey(keycode=Key.A))
    main.iteration()
    main.close()
    assert " ".join(notes) == (
        "top.attach low.attach top.event low.event low.fixed_update top.fixed_update low.update top.update "
        "low.render top.render low.post_draw top.post_draw top.detach low.detach"
    )


def test_a_handled_event_goes_no_lower_but_can_still_be_polled(start):
    main, below = start(), []
    main.push_layer(Hooks(on_event=below.append))
    main.push_overlay(Hooks(on_event=lambda event: event.keycode is Key.A))
    for key in (Key.A, Key.B):
        main.display_server.push_event(InputEventKey(keycode=key))
    main.iteration()
    assert [event.keycode for event in below] == [Key.B]
    assert main.input.is_key_just_pressed("a")


def test_the_close_button_quits_unless_a_layer_takes_it(start):
    main = start()
    guard = main.push_layer(Hooks(on_event=lambda event: True))
    main.display_server.push_event(CLOSE)
    assert main.iteration()
    main.pop_layer(guard)
    main.display_server.push_event(CLOSE)
    assert (main.run(), main.frame_count) == (0, 2)


@pytest.mark.parametrize(("flags", "count"), [(("--quit",), 1), (("--quit-after", "3"), 3), (("--quit-after", "0"), 5)])
def test_quitting(start, flags, count):
    main = start(*flags)
    main.push_layer(Hooks(on_update=lambda _: main.frame_count == 4 and main.quit(3)))
    assert (main.run(), main.frame_count) == (3 * (count == 5), count)


def test_a_frame_can_start_no_frame_and_close_nothing(start):
    main = start()
    for call in (main.iteration, main.close):
        layer = main.push_layer(Hooks(on_update=lambda _, call=call: call()))
        with pytest.raises(UsageError, match="during"):
            main.iteration()
        main.pop_layer(layer)
    assert main.iteration()


def test_real_time_scaled_and_paid_out_in_steps(start, clock):
    settings = {PHYSICS + "physics_ticks_per_second": 10, PHYSICS + "max_physics_steps_per_frame": 3}
    main = start("--time-scale", "2", settings=settings)
    deltas, steps = frames(main, clock, [0, 0.25, 1.0])
    assert deltas == pytest.approx([0, 0.5, 0.6]), "Seven of ten steps are dropped, and their time with them."
    assert steps == [[], [0.2] * 2, [0.2] * 3]
    assert (main.time.interpolation_fraction, main.time.elapsed) == pytest.approx((0.5, 1.1))
    assert deltas[1].milliseconds == pytest.approx(500)


def test_fixed_fps_ignores_the_clock_and_neither_sleeps_nor_drops_steps(start, clock):
    deltas, steps = frames(start("--fixed-fps", "2", "--max-fps", "1", "--disable-render-loop"), clock, [0, 9])
    assert (deltas, list(map(len, steps)), clock.slept) == ([0.5, 0.5], [30, 30], 0)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, [1, 1, 1, 1]),
        ({PHYSICS + "physics_jitter_fix": 0}, [0, 2, 0, 2]),
        ({PHYSICS + "physics_interpolation": True}, [0, 2, 0, 2]),
    ],
)
def test_the_jitter_fix(start, clock, settings, expected):
    _, steps = frames(start(settings=settings), clock, [steps / 60 for steps in (0, 1.01, 0.98, 1.02, 0.98, 1.02)])
    assert list(map(len, steps[2:])) == expected


@pytest.mark.parametrize(
    ("words", "settings", "rest"),
    [
        ("", {}, 0),
        ("", {RUN + "max_fps": 10}, 0.099),
        ("--max-fps 20", {RUN + "max_fps": 10}, 0.049),
        ("--max-fps 0", {RUN + "max_fps": 10}, 0),
        ("--max-fps -1", {RUN + "max_fps": 10}, 0.099),
        ("", {RUN + "frame_delay_msec": 5}, 0.005),
        ("--frame-delay 7", {RUN + "frame_delay_msec": 5}, 0.007),
        ("", {RUN + "low_processor_mode": True}, 0.0059),
        ("--max-fps 100", {RUN + "low_processor_mode": True, RUN + "low_processor_mode_sleep_usec": 50_000}, 0.049),
    ],
)
def test_the_rest_after_a_frame_of_a_millisecond(start, clock, words, settings, rest):
    main = start(*words.split(), settings=settings)
    main.push_layer(Hooks(on_update=lambda _: setattr(clock, "now", clock.now + 0.001)))
    main.iteration()
    assert clock.slept == pytest.approx(rest)


def test_another_event_loop_can_take_over_the_rest(start, clock):
    main = start("--max-fps", "10")
    main.iteration(wait=False)
    clock.now += 0.03
    assert (clock.slept, main.time.until_next_frame) == (0, pytest.approx(0.07))


def test_a_minimised_window_updates_and_idles_but_does_not_draw(start, presented, clock):
    main, notes = start("--display-driver", "recorder"), []
    main.display_server.window_set_mode("minimized")
    main.push_layer(noting("a", notes))
    main.iteration()
    assert (notes, presented, clock.slept) == (["a.attach", "a.update"], [], pytest.approx(0.0069))


def test_without_the_render_loop_it_draws_only_when_asked(start, presented):
    main = start("--display-driver", "recorder", "--disable-render-loop")
    main.iteration()
    assert not presented
    main.rendering_server.force_draw()
    assert len(presented) == 1


def test_print_fps(start, capsys):
    start("--print-fps", "--no-header", "--max-fps", "4", "--quit-after", "9").run()
    assert capsys.readouterr().out == "4.0 FPS (250.00 ms a frame)\n" * 2


LAYERS_THAT_TELL = """
    import signal

    class Tell(vitrail.Layer):
        def on_attach(self):
            self.rid = self.main.rendering_server.camera_create()

        def on_detach(self):
            self.main.rendering_server.free_rid(self.rid)
            print(type(self).__name__)

    class Top(Tell):
        def on_update(self, timestep):
            {}

        def on_post_draw(self):
            print("drawn")

    def setup(main):
        main.push_overlay(Top())
        main.push_layer(Tell())
"""


def test_an_exception_in_a_layer_shuts_down_in_order_and_keeps_its_traceback(command, script, capsys):
    with pytest.raises(ZeroDivisionError) as raised:
        command("-q", "--script", script(LAYERS_THAT_TELL.format("1 / 0")))
    assert (raised.traceback[-1].name, raised.value.__context__) == ("on_update", None)
    assert capsys.readouterr().out.split() == ["Top", "Tell"]


@pytest.mark.parametrize(("presses", "printed"), [(1, "drawn Top Tell"), (2, "Top Tell")])
def test_ctrl_c_lets_the_frame_end_and_a_second_does_not(command, script, presses, printed):
    source = LAYERS_THAT_TELL.format("signal.raise_signal(signal.SIGINT); " * presses)
    assert command("-q", "--script", script(source), status=130).out.split() == printed.split()
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
