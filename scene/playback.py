"""Putting a scene's nodes into the poses of its animations."""

from ..core.arrays import Ints
from .animation import Clip, Pose
from .graph import Graph


class Playback:
    """Each file in a scene holds the pose of one of its animations at a time, whatever the other files do."""

    def __init__(self, graph: Graph) -> None:
        self.clips: list[Clip] = []
        self._graph = graph
        self._posed: dict[int, Clip] = {}  # by the first row of the file
        self._reach: dict[Clip, tuple[int, Ints]] = {}  # the rows that a clip moves, with the node count at the time

    def seek(self, clip: Clip, time: float) -> None:
        if (previous := self._posed.get(clip.start, clip)) is not clip:
            self._take(previous, previous.stored_pose)
        self._posed[clip.start] = clip
        self._take(clip, clip.pose(time))

    def reset(self) -> None:
        while self._posed:
            _, clip = self._posed.popitem()
            self._take(clip, clip.stored_pose)

    def _take(self, clip: Clip, pose: Pose) -> None:
        tree = self._graph.tree
        if clip not in self._reach or self._reach[clip][0] != len(tree):
            self._reach[clip] = len(tree), tree.below(pose.nodes.tolist())
        self._graph.assign(tree.local, pose.nodes, pose.transforms, self._reach[clip][1])
        for rows, weights in pose.weights:
            self._graph.set_weights(rows, weights)
