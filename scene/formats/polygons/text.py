"""What the readers of text formats share."""

import io

NUMBER = r"[-+]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?"
REMEDY = "Export or download the file again."


def as_text(data: bytes) -> str:
    """UTF-8 without a BOM, and with Unix line ends. Other bytes are kept, so names still match each other and files."""
    return io.TextIOWrapper(io.BytesIO(data.rstrip(b"\0\x1a")), "utf-8-sig", "surrogateescape").read()
