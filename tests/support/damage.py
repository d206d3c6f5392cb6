"""Files as failed downloads, bad disks and careless edits leave them."""

import random
import re

_WORDS = (b"0", b"-1", b"-", b"1e999", b"nan", b"4294967295", b"99999999999999999999", b"", b"/", b"1.5", b"\\\n", b"#")
_BYTES = (b"\0\0\0\0", b"\xff\xff\xff\xff", b"\x7f\xff\xff\xff", b"\xff\xff\xff\x7f", b"\0", b"\x80", b"\n", b" ")


def damaged_copies(data, count, seed=0):
    generator = random.Random(seed)
    for _ in range(count):
        copy = data
        for _ in range(generator.choice((1, 1, 2, 4))):
            copy = _damage(copy, generator) or copy
        yield copy


def _damage(data, generator):
    at = generator.randrange(generator.choice((len(data), min(len(data), 160))))  # headers matter most
    word = generator.choice(list(re.finditer(rb"[-\w.]+|$", data)))
    line = generator.choice(list(re.finditer(rb".*\n?", data)))
    filler = generator.choice(_BYTES)
    return generator.choice(
        [
            data[:at],
            data[:at] + bytes([generator.randrange(256)]) + data[at + 1 :],
            data[:at] + filler + data[at + len(filler) :],
            data[:at] + data[at + generator.randint(1, 20) :],
            data[: word.start()] + generator.choice(_WORDS) + data[word.end() :],
            data[: line.start()] + data[line.end() :],
            data[:at] + line[0] + data[at:],
        ]
    )
