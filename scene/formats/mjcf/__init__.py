"""MuJoCo's models. MuJoCo compiles an MJCF file, and the modules here read the `MjModel` that it makes."""

import re

from ...model import Model
from .. import urdf
from ..source import Source
from .compiled import library
from .files import gather
from .nodes import articulated_model


def read(source: Source) -> Model:
    mujoco = library()
    document = gather(source)
    if document is None:
        return urdf.read(source)
    warnings, handler = list[str](), mujoco.get_mju_user_warning()
    mujoco.set_mju_user_warning(warnings.append)  # or it would write a log into the current folder
    try:
        compiled = mujoco.MjModel.from_xml_string(*document)
    except ValueError as error:
        # Its line numbers are those of the gathered text, which nobody has seen.
        cause = " ".join(re.sub(r",? line \d+|^(XML )?Error: ", "", str(error)).split()).rstrip(".")
        raise source.error("", f"MuJoCo refuses it: {cause}. Correct that.") from None
    finally:
        mujoco.set_mju_user_warning(handler)
    for warning in warnings:
        source.warn("", f"MuJoCo warns: {warning}")
    if compiled.nflex:
        source.warn("", "its flexes are not drawn.")
    return articulated_model(compiled, source.path.stem)
