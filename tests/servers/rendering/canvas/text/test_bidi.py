"""The order of mixed text, against the `unicode-bidi` crate's."""

import random
import unicodedata

from bidi import get_display
from vitrail.servers.rendering.canvas.text import bidi

LETTERS = "abאבعب12٢٣  ,.+$!()[]\u0301"
CONTROLS = "\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"


def shown(text, base):
    base, levels = bidi.resolve(text, base)
    return "".join(text[index] for index in bidi.visual_order(bidi.line_levels(text, levels, base)))


def visible(text):
    return [each for each in text if unicodedata.category(each) != "Cf"]


def test_random_text_is_ordered_as_the_reference_orders_it():
    generator = random.Random(0)
    for round in range(4000):
        text = "".join(generator.choices(LETTERS + CONTROLS * (round % 2), k=generator.randint(1, 14)))
        base = generator.choice((None, 0, 1))
        expected = get_display(text, base_dir={0: "L", 1: "R"}.get(base))
        assert visible(shown(text, base)) == visible(expected), ascii((text, base))


def test_nesting_past_the_limit_is_ignored():
    assert max(bidi.resolve("\u202b\u202a" * 200 + "a", None)[1]) == 126
    assert len(bidi.resolve("א" + "(" * 100 + ")" * 100, None)[1]) == 201
