"""What a render gives back."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from types import MappingProxyType
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from .arrays import F32, F64, U8, U32, Array
from .camera import MAX_PICTURE_SIDE, Camera
from .camera_poses import CameraPoses
from .checks import as_array, as_choice, as_size
from .errors import UsageError, ViewIndexError

Scalar = TypeVar("Scalar", bound=np.generic)

MAX_PICTURE_PIXELS = 1 << 29
OUTPUTS: dict[str, tuple[type[np.generic], tuple[int, ...]]] = {
    "color": (np.uint8, (4,)),
    "depth": (np.float32, ()),
    "normal": (np.float32, (3,)),
    "id": (np.uint32, ()),
    "hdr": (np.float32, (4,)),
    "flow": (np.float32, (2,)),
    "object_position": (np.float32, (3,)),
    "face": (np.int32, ()),
}
_WITH_ALPHA = ("color", "hdr")  # which an array of three channels leaves out


class NotRenderedError(UsageError, AttributeError):
    pass


class Frame:
    """The outputs of one view, top row first; or of N views, and then each array leads with N.

    Its arrays belong to the caller.
    """

    def __init__(self, arrays: Mapping[str, Array], cameras: Sequence[Camera] = ()) -> None:
        if not isinstance(arrays, Mapping) or not arrays:
            raise UsageError('A Frame needs at least one output. Pass a dict such as {"color": array}.')
        self.arrays = MappingProxyType({name: _as_output(name, array) for name, array in arrays.items()})  # by output
        shapes = {array.shape[: array.ndim - len(OUTPUTS[name][1])] for name, array in self.arrays.items()}
        if len(shapes) > 1:
            raise UsageError(f"A Frame's outputs have the shapes {sorted(shapes)}. Pass those of the same views.")
        *leading, height, width = shapes.pop()
        self.size = width, height
        self.count: int | None = leading[0] if leading else None  # N
        views = 1 if self.count is None else self.count
        is_list = isinstance(cameras, Sequence) and len(cameras) in (0, views)
        if not (is_list and (isinstance(cameras, CameraPoses) or all(isinstance(one, Camera) for one in cameras))):
            raise UsageError(f"The cameras of {self!r} do not fit. Pass a list with a Camera for each view, or none.")
        self.cameras = cameras  # one for each view, if known

    def __repr__(self) -> str:
        views = "" if self.count is None else f"{self.count} views of "
        return f"Frame({views}{self.size[0]}x{self.size[1]}: {', '.join(self.arrays)})"

    def __reduce__(self) -> tuple[type["Frame"], tuple[dict[str, Array], Sequence[Camera]]]:
        return Frame, (dict(self.arrays), self.cameras)

    def __bool__(self) -> bool:
        return self.count != 0

    def __len__(self) -> int:
        """N."""
        return self._views()

    def __getitem__(self, view: int | slice) -> "Frame":
        """One of N views, or some, sharing this frame's memory."""
        views = range(self._views())
        try:
            chosen = views[view]
        except (IndexError, TypeError, ValueError):
            advice = f"Use frame.{view}" if isinstance(view, str) and view in OUTPUTS else "Pass its number, or a slice"
            raise ViewIndexError(f"{self!r} has no view {view!r}. {advice}.") from None
        if isinstance(chosen, int):
            view, count, cameras = chosen, None, self.cameras[chosen : chosen + 1]
        else:
            assert isinstance(view, slice)
            count, cameras = len(chosen), self.cameras[view]
        return _unchecked_frame({name: array[view] for name, array in self.arrays.items()}, self.size, count, cameras)

    def __iter__(self) -> Iterator["Frame"]:
        return (self[view] for view in range(self._views()))

    @property
    def color(self) -> U8:
        """(H, W, 4) sRGB with straight alpha; or (H, W, 3), if `out` had such an array."""
        return self._output("color", np.uint8)

    @property
    def depth(self) -> F32:
        """(H, W) metres along the view axis, through each pixel's centre; 0 where nothing is hit.

        For a fisheye or a panorama, it is the distance from the eye.
        """
        return self._output("depth", np.float32)

    @property
    def normal(self) -> F32:
        """(H, W, 3) unit vectors in the world, before any normal map; 0 where nothing is hit."""
        return self._output("normal", np.float32)

    @property
    def id(self) -> U32:
        """(H, W) ids of the objects; 0 where nothing is hit."""
        return self._output("id", np.uint32)

    @property
    def hdr(self) -> F32:
        """(H, W, 4) linear light times exposure, premultiplied, before glow, tone mapping and a background colour."""
        return self._output("hdr", np.float32)

    @property
    def flow(self) -> F32:
        """(H, W, 2) pixels, right and down, from each pixel to where its point shows in the snapshot.

        It is 0 where nothing is hit, and NaN for a point that the snapshot lacks or has behind its camera.
        """
        return self._output("flow", np.float32)

    @property
    def object_position(self) -> F32:
        """(H, W, 3) points in their meshes' own coordinates, before skins and morphs; 0 where nothing is hit."""
        return self._output("object_position", np.float32)

    @property
    def face(self) -> NDArray[np.int32]:
        """(H, W) numbers of the triangles in their meshes, as they were given; -1 where no triangle is hit."""
        return self._output("face", np.int32)

    @property
    def camera(self) -> Camera:
        """The camera, with this frame's size as its own, so that its K and its pixels are the picture's."""
        if len(self.cameras) != 1:
            raise NotRenderedError(f"{self!r} has {len(self.cameras)} cameras. Use frame.cameras, or frame[i].camera.")
        camera = self.cameras[0]
        return camera if camera.size == self.size else replace(camera, size=self.size)

    def point_cloud(self) -> F64:
        """(M, 3) world points of the pixels that hit something, in the order of `frame.color[frame.depth != 0]`."""
        if self.count is not None:
            return np.concatenate([np.zeros((0, 3)), *(view.point_cloud() for view in self)])
        rows, columns = np.nonzero(self.depth)
        return self.camera.unproject(np.column_stack((columns, rows)), self.depth[rows, columns])

    def save(self, path: str | os.PathLike[str], *, output: str | None = None, scale: float | None = None) -> None:
        """Write `color` as .png, .jpg, .webp, .tga or .bmp; every output as .exr; or every view and camera as .npz.

        `output` picks one. A .png holds `id` in 16 bits, or `depth` times `scale`, which is 1000 by default. A .flo
        holds `flow`.
        """
        from .frame_files import save_frame

        if output is None:
            return save_frame(self, path, None, scale)
        output = as_choice(output, OUTPUTS, "output")
        alone = {output: self._output(output, OUTPUTS[output][0])}
        save_frame(_unchecked_frame(alone, self.size, self.count, self.cameras), path, output, scale)

    def _repr_png_(self) -> bytes | None:
        """What a notebook shows."""
        from .frame_preview import preview_png

        return None if self.count == 0 else preview_png(self)

    def _views(self) -> int:
        if self.count is None:
            raise UsageError(f"{self!r} holds one view, not a list. Index one of its arrays, such as frame.color.")
        return self.count

    def _output(self, name: str, scalar: type[Scalar]) -> NDArray[Scalar]:
        if name not in self.arrays:
            raise NotRenderedError(f'{self!r} has no {name}. Add "{name}" to the outputs of the render.')
        return np.asarray(self.arrays[name], scalar)


def _as_output(name: str, value: object) -> Array:
    scalar, channels = OUTPUTS[as_choice(name, OUTPUTS, "An output")]
    array = as_array(value, name)
    sides = array.ndim - len(channels)
    fits = array.shape[sides:] == channels or (name in _WITH_ALPHA and array.shape[sides:] == (3,))
    if sides not in (2, 3) or not fits or 0 in array.shape[sides - 2 : sides]:
        wanted = ", ".join(map(str, ("H", "W", *channels)))
        raise UsageError(f"{name} has shape {array.shape}. Pass ({wanted}), or (N, {wanted}) for N views.")
    if array.dtype == scalar:
        return array
    with np.errstate(all="ignore"):
        converted = array.astype(scalar)
    if scalar is not np.float32 and (converted != array).any():
        raise UsageError(f"{name} holds numbers that no {np.dtype(scalar)} can. Scale and round them first.")
    return converted


def as_picture_size(value: object) -> tuple[int, int]:
    width, height = as_size(value, MAX_PICTURE_SIDE)
    if width * height > MAX_PICTURE_PIXELS:
        raise UsageError(
            f"size is {width:,} by {height:,}, past the limit of {MAX_PICTURE_PIXELS:,} pixels. Use fewer."
        )
    return width, height


def blank_frame(
    size: tuple[int, int], count: int | None, outputs: object, out: object, cameras: Sequence[Camera]
) -> Frame:
    """A frame for a render to fill, with the caller's arrays where `out` has them. Every render calls this."""
    if not isinstance(outputs, list | tuple | set | frozenset) or not outputs:
        raise UsageError(f"outputs is {outputs!r}. Pass a list of names from {', '.join(OUTPUTS)}.")
    given = out if type(out) is dict else {} if out is None else _as_dict(out)
    leading = (size[1], size[0]) if count is None else (count, size[1], size[0])
    arrays: dict[str, Array] = {}
    for name in outputs:
        if type(name) is not str or name not in OUTPUTS:
            name = as_choice(name, OUTPUTS, "An output")
        scalar, channels = OUTPUTS[name]
        shape = leading + channels
        if name in given:
            array = arrays[name] = given[name]
            shapes = (shape, (*leading, 3)) if name in _WITH_ALPHA else (shape,)
            is_alike = isinstance(array, np.ndarray) and array.shape in shapes and array.dtype == scalar
            if not (is_alike and array.flags.writeable):
                wanted = f"{np.dtype(scalar)} array of shape {' or '.join(map(str, shapes))}"
                raise UsageError(f"out[{name!r}] does not fit. Pass a writeable {wanted}.")
        else:
            try:
                arrays[name] = np.empty(shape, scalar)
            except MemoryError:
                advice = "Draw fewer views at a time."
                raise UsageError(f"There is no memory for a {name} of shape {shape}. {advice}") from None
    for name in given:
        if name not in arrays:
            raise UsageError(f"out has {name!r}, which is not among the outputs ({', '.join(arrays)}). Add it to them.")
    return _unchecked_frame(arrays, size, count, cameras)


def _as_dict(out: object) -> dict:
    if not isinstance(out, Mapping):
        raise UsageError(f"out is of type {type(out).__name__}. Pass a dict from the names of outputs to arrays.")
    return dict(out)


def _unchecked_frame(
    arrays: dict[str, Array], size: tuple[int, int], count: int | None, cameras: Sequence[Camera]
) -> Frame:
    frame = Frame.__new__(Frame)
    frame.arrays, frame.size, frame.count, frame.cameras = MappingProxyType(arrays), size, count, cameras
    return frame
