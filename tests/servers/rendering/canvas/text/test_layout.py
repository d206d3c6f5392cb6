"""Shaping, wrapping and measuring."""

import pytest
import skia
from vitrail.servers.rendering.canvas.text import layout

from tests.support.canvas import INTER, RUBIK
from vitrail import Font

FOX = "The quick brown fox jumps over the lazy dog."


@pytest.fixture(scope="module")
def inter():
    return Font()


@pytest.fixture(scope="module")
def rubik():
    return Font(RUBIK)


def laid(font, text, *, width=None, align="start", direction="auto"):
    return layout.lay_out(font._typefaces, text, 20, width, align, 1, direction)


def glyph_names(font, text, **options):
    return [face.shaper.glyph_to_string(number) for face, number in laid(font, text, **options).glyphs]


def test_metrics_are_skias(inter):
    font = skia.Font(skia.Typeface.MakeFromFile(str(INTER)), 20)
    font.setLinearMetrics(True)
    font.setSubpixel(True)
    font.setHinting(skia.FontHinting.kNone)
    ours = Font(features={"kern": False}).measure(FOX, 20)
    assert ours.width == pytest.approx(font.measureText(FOX), abs=0.05)
    assert ours.baseline == pytest.approx(-font.getMetrics().fAscent, abs=0.01)
    assert ours.height == ours.line_height == pytest.approx(font.getSpacing(), abs=0.01)
    assert inter.measure("a\r\nb\n", 20, line_spacing=1.5).height == pytest.approx(4 * ours.height)


def test_pairs_are_kerned_and_ligatures_formed(inter, rubik):
    assert inter.measure("AV").width < inter.measure("A").width + inter.measure("V").width - 0.5
    assert len(glyph_names(rubik, "fi")) == 1
    assert glyph_names(Font(RUBIK, features={"liga": False}), "fi") == ["f", "i"]
    assert glyph_names(inter, "e\u0301") == glyph_names(inter, "é")


def test_a_variation_changes_the_width(inter):
    assert Font(variations={"wght": 900}).measure(FOX).width > 1.05 * inter.measure(FOX).width


def test_mixed_text_is_in_reading_order_with_mirrored_brackets(rubik):
    alef, bet = (glyph_names(rubik, letter)[0] for letter in "אב")
    assert glyph_names(rubik, "a אב 12") == ["a", "space", "one", "two", "space", bet, alef]
    assert glyph_names(rubik, "א(ב)") == ["parenleft", bet, "parenright", alef]
    assert glyph_names(rubik, "a!", direction="rtl") == ["exclam", "a"]


def test_arabic_letters_join(rubik):
    alone = glyph_names(rubik, "ع")
    final, medial, initial = glyph_names(rubik, "ععع")
    assert len({final, medial, initial, *alone}) == 4
    assert glyph_names(rubik, "ع\u200d")[-1] == initial


def test_fallbacks_give_only_what_the_font_lacks(rubik):
    faces = [face.name for face, _ in laid(Font(fallbacks=[rubik]), "aא漢").glyphs]
    assert faces == ["Inter", f"'{RUBIK}'", "Inter"]


@pytest.mark.parametrize(
    ("text", "fitting", "lines"),
    [
        ("one two  three", "one two", ("one two", "three")),
        ("a well-known fact", "a well-kn", ("a well-", "known", "fact")),
        ("go 10\u00a0km", "go 10 k", ("go", "10\u00a0km")),
        ("mmmmm", "mm", ("mm", "mm", "m")),
        ("e\u0301e\u0301", "", ("e\u0301", "e\u0301")),
        ("日本語。「です」", "日本語", ("日本", "語。", "「で", "す」")),
        ("a\n\n b", "a b c", ("a", "", " b")),
    ],
)
def test_lines_break_where_a_reader_expects(inter, text, fitting, lines):
    assert inter.measure(text, width=inter.measure(fitting).width + 0.3).lines == lines


def test_text_fits_the_width_that_was_measured_for_it(inter):
    assert inter.measure(FOX, width=inter.measure(FOX).width).lines == (FOX,)
    for width in range(60, 300, 7):
        wrapped = inter.measure(FOX, width=width)
        assert wrapped.width <= width + 0.5
        assert " ".join(wrapped.lines) == FOX


@pytest.mark.parametrize(
    ("text", "align", "share"),
    [("ab", "start", 0), ("ab", "center", 0.5), ("ab", "end", 1), ("אב", "start", 1), ("אב", "left", 0)],
)
def test_lines_are_aligned_in_their_box(rubik, text, align, share):
    line = laid(rubik, text, width=100, align=align)
    assert line.places[0, 0] == pytest.approx(share * (100 - line.metrics.width))


def test_the_cache_of_layouts_is_bounded(inter, monkeypatch):
    monkeypatch.setattr(layout, "_CACHED_CHARACTERS", 1000)
    for number in range(200):
        inter.measure(f"line {number}")
    assert 10 < len(inter._typefaces[0].face.layouts) < 60


def test_a_font_that_is_made_again_keeps_its_layouts():
    assert laid(Font(RUBIK), FOX) is laid(Font(RUBIK), FOX)
