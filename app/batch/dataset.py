"""The files in a model's folder, laid out for the tools that read them.

Every format has a `transforms.json`, which names all the others that a view has.
"""

import io
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from PIL import Image

from ...core.camera import Camera
from ...core.errors import UsageError
from ...core.frame import Frame
from ...core.image_files import encode_image
from . import colmap
from .messages import Output
from .points import Points, write_ply
from .recipe import Recipe
from .transforms import write_blender_transforms, write_transforms
from .views import DistortedView, Listed

_MILLIMETRES = "depth_mm"  # nerfstudio multiplies what `depth_file_path` holds by 0.001
_PATH_KEYS = {"color": "file_path", "depth": "metric_depth_file_path", _MILLIMETRES: "depth_file_path"}
_SPARSE = "sparse/0"
_HELD_OUT = 8  # every eighth view, as is the custom since LLFF


def check_format(recipe: Recipe) -> None:
    """Refuse views that the format's readers would misread."""
    listed = recipe.views.views if isinstance(recipe.views, Listed) else ()
    models = {view.lens.model for view in listed if isinstance(view, DistortedView)}
    if recipe.format == "colmap" and "equirectangular" in models:
        raise UsageError("The colmap format holds no panoramas, and these cameras are. Choose the format nerfstudio.")
    if recipe.format != "blender":
        return
    if models:
        raise UsageError("The blender format holds only pinholes, and these cameras have lenses. Choose nerfstudio.")
    if len(recipe.sizes) < 2:
        raise UsageError("The blender format needs a view to train on and one to test. Ask for two or more.")
    if isinstance(recipe.views, Listed):
        lenses, (width, height) = np.array([view.intrinsics for view in recipe.views.views]), recipe.sizes[0]
        focal = lenses[0, 0, 0]
        plain = ((focal, 0, (width - 1) / 2), (0, focal, (height - 1) / 2), (0, 0, 1))
        if len(set(recipe.sizes)) > 1 or not np.allclose(lenses, plain, rtol=0, atol=0.01):
            raise UsageError(
                "The blender format holds one size and one centred lens with square pixels, and these cameras have "
                "others. Choose the format nerfstudio or colmap."
            )


def file_name(recipe: Recipe, view: int, output: str = "color") -> str:
    if output == "color":
        return f"images/{view:03}.png" if recipe.format == "colmap" else f"{view:03}.png"
    return f"{view:03}.{output}.{'tiff' if output == _MILLIMETRES else 'npy'}"


def view_files(recipe: Recipe, view: int, frame: Frame) -> Iterator[Output]:
    for output in _outputs(recipe):
        file = io.BytesIO()
        if output == "color":
            file.write(encode_image(frame.color, ".png"))
        elif output == _MILLIMETRES:  # in floats: a PNG's 16 bits would end at 65 m, and be too coarse for small models
            Image.fromarray(frame.depth * np.float32(1000)).save(file, "TIFF", compression="packbits")
        else:
            np.save(file, frame.arrays[output])
        yield Output(file_name(recipe, view, output), file.getvalue())


def model_files(
    recipe: Recipe, cameras: Sequence[Camera], points: Points | None, facts: Mapping[str, object]
) -> Iterator[Output]:
    """What describes all the views. `facts` go into `transforms.json`."""
    views = range(len(cameras))
    pictures = [file_name(recipe, view) for view in views]
    if points is not None:
        # Gaussian splatting looks for these names. Left to convert the points itself, it would miss a redraw.
        name = f"{_SPARSE}/points3D.ply" if recipe.format == "colmap" else "points3d.ply"
        facts = {**facts, "ply_file_path": name}
        yield Output(name, write_ply(points))
    if recipe.format == "colmap":
        assert points is not None
        names = [picture.removeprefix("images/") for picture in pictures]
        for name, content in colmap.write_model(cameras, recipe.sizes, names, points).items():
            yield Output(f"{_SPARSE}/{name}", content)
    if recipe.format == "blender":
        training, held_out = [view for view in views if view % _HELD_OUT], views[::_HELD_OUT]
        for split, chosen in (("train", training), ("val", held_out), ("test", held_out)):
            content = write_blender_transforms({pictures[view]: cameras[view] for view in chosen}, recipe.sizes[0])
            yield Output(f"transforms_{split}.json", content)
    keys = {output: _PATH_KEYS.get(output, f"{output}_file_path") for output in _outputs(recipe)}
    paths = [{key: file_name(recipe, view, output) for output, key in keys.items()} for view in views]
    yield Output("transforms.json", write_transforms(cameras, recipe.sizes, paths, facts))


def _outputs(recipe: Recipe) -> Sequence[str]:
    return (*recipe.outputs, _MILLIMETRES) if "depth" in recipe.outputs else recipe.outputs
