"""Cuts a long list of commands into submissions that each end well before a GPU's watchdog would reset it.

Windows allows a submission two seconds, and some Linux drivers less. The cost of one cannot be measured before it has
run, so it is estimated, in shaded samples, from what the commands say: how many vertices, and how large a target.
"""

from collections.abc import Iterator, Sequence
from math import prod

from ..servers.rendering.device.commands import Attachment, Dispatch, Draw, RenderPass
from .replay import PassRun, Step

MAX_COST = 1 << 28  # half a second on a GPU that shades 500 million samples a second, as a slow integrated one does
_VERTEX_COST = 8
_WORKGROUP_COST = 64
# A draw without vertex buffers covers its rectangle. Meshes are taken to share it: each cut costs a tiling GPU dearly.
_MESHES_PER_LAYER = 8
WHOLE_PRIMITIVES = 6  # vertices, for points, lines and triangles alike


def split(commands: Sequence[Step]) -> list[list[Step]]:
    """The same work in the same order. An ordinary frame stays one submission, with the very same commands."""
    submissions: list[list[Step]] = [[]]
    spent = 0
    for command in commands:
        for part, cost in _parts(command):
            if spent and cost and spent + cost > MAX_COST:
                submissions.append([])
                spent = 0
            submissions[-1].append(part)
            spent += cost
    return submissions


def _parts(command: Step) -> Sequence[tuple[Step, int]]:
    match command:
        case PassRun():
            return _split_run(command)
        case RenderPass():
            return _split_pass(command)
        case Dispatch():
            return [(command, prod(command.workgroups) * _WORKGROUP_COST)]
        case _:
            return [(command, 0)]


def _split_run(run: PassRun) -> Sequence[tuple[Step, int]]:
    """A run is replayed as a whole, or not at all."""
    if run.cost is not None and run.cost <= MAX_COST:
        return [(run, run.cost)]
    parts = [part for render_pass in run.passes for part in _split_pass(render_pass)]
    run.cost = sum(cost for _, cost in parts)
    return [(run, run.cost)] if run.cost <= MAX_COST else parts


def _split_pass(render_pass: RenderPass) -> list[tuple[RenderPass, int]]:
    """The first part clears, the last resolves, and the attachments are stored and loaded in between."""
    label, colors, depth, draws = render_pass
    target = depth or colors[0]
    size = target.texture.size
    fill = prod(size) * target.texture.samples  # between them, draws that hide each other shade it about once
    costs = _costs(draws, size)
    if (total := fill + sum(costs)) <= MAX_COST:
        return [(render_pass, total)]

    # On a target that is itself over the limit, parts any smaller would only spend their time on loading it.
    room = max(MAX_COST - fill, MAX_COST // 2)
    pieces = [piece for draw in draws for piece in split_draw(draw, room // _VERTEX_COST)]
    groups: list[list[Draw]] = [[]]
    totals = [0]
    for piece, cost in zip(pieces, _costs(pieces, size), strict=True):
        if groups[-1] and totals[-1] + cost > room:
            groups.append([])
            totals.append(0)
        groups[-1].append(piece)
        totals[-1] += cost

    def attached(attachment: Attachment, index: int) -> Attachment:
        if index > 0:
            attachment = attachment._replace(clear=None)
        return attachment if index == len(groups) - 1 else attachment._replace(resolve=None, keep=True)

    return [
        (RenderPass(label, tuple(attached(c, i) for c in colors), depth and attached(depth, i), group), fill + cost)
        for i, (group, cost) in enumerate(zip(groups, totals, strict=True))
    ]


def _costs(draws: Sequence[Draw], size: tuple[int, int]) -> list[int]:
    """Pixels count for a draw that the depth test does not thin out, such as a blended one."""
    whole = (0, 0, *size)
    return [
        count * instances * _VERTEX_COST
        + (
            prod((scissor or viewport or whole)[2:]) // (_MESHES_PER_LAYER if vertices else 1)
            if pipeline.blend or pipeline.depth_compare == "always"
            else 0
        )
        for pipeline, _, count, vertices, _, instances, _, viewport, scissor, _, _ in draws
    ]


def split_draw(draw: Draw, most_vertices: int) -> Iterator[Draw]:
    """Cut between instances and, if one alone is too much, between its primitives."""
    if draw.count * draw.instances <= most_vertices or draw.indirect:
        yield draw
        return
    step = max(most_vertices // draw.count, 1)
    run = max(most_vertices // WHOLE_PRIMITIVES, 1) * WHOLE_PRIMITIVES
    for first in range(0, draw.instances, step):
        some = draw._replace(first_instance=draw.first_instance + first, instances=min(step, draw.instances - first))
        if draw.count <= most_vertices:
            yield some
            continue
        for start in range(0, draw.count, run):
            part = some._replace(count=min(run, draw.count - start))
            if indices := draw.indices:
                yield part._replace(indices=indices._replace(offset=indices.offset + start * indices.item_size))
            else:
                yield part._replace(first_vertex=draw.first_vertex + start)
