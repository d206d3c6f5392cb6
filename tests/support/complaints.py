"""Collects validation messages and leak reports, from this process and from every Python that it starts."""

import json
import logging
import os
from pathlib import Path

FILE_VARIABLE = "VITRAIL_TEST_COMPLAINTS"


def is_complaint(record):
    if record.name == "vitrail.validation":
        return True
    return record.name.startswith("vitrail") and record.levelno >= logging.WARNING and "leaked" in record.getMessage()


def start_recording():
    """Watch records as they are made: a handler would replace Python's default one, and so change what is printed."""
    make_record = logging.getLogRecordFactory()
    path = os.environ[FILE_VARIABLE]

    def make_and_note(*args, **kwargs):
        record = make_record(*args, **kwargs)
        if record.name and is_complaint(record):
            with open(path, "a") as file:
                file.write(json.dumps(record.getMessage()) + "\n")
        return record

    logging.setLogRecordFactory(make_and_note)


def take():
    """Return the complaints made since the last call. A test that provokes one takes it, and so does not fail."""
    path = Path(os.environ[FILE_VARIABLE])
    lines = path.read_text().splitlines()
    path.write_text("")
    return [json.loads(line) for line in lines]
