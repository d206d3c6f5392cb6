"""URDF robots: a node for each link, hung from its parent by its joint, with its visuals below it."""

import re
from collections import defaultdict
from dataclasses import replace
from xml.etree.ElementTree import Element

import numpy as np

from ...model import NONE, Joint, Model
from ..markup import read_tree
from ..source import Source
from ..tree import Tree, to_metres_upright
from .elements import Place
from .visuals import Visuals

_SLIDES = {"revolute": False, "continuous": False, "prismatic": True}
# All but the first have no one number to be set by, so their links are moved as nodes. The last is PyBullet's.
_RIGID = ("fixed", "floating", "planar", "spherical")
_MACRO = re.compile(r"\$[{(]")


def read(source: Source) -> Model:
    robot = read_tree(source, source.read(growth=40))
    if robot.tag != "robot":
        raise source.error("", f"its top element is <{robot.tag}>, and not <robot>. Check that it is a URDF file.")
    if any(_is_macro(each) for part in robot if part.tag != "gazebo" for each in part.iter()):
        raise source.error("", "it has xacro macros. Expand them first: xacro robot.xacro > robot.urdf")
    links, joints = _by_name(source, robot, "link"), _by_name(source, robot, "joint")
    if not links:
        raise source.error("", "it has no <link>. Check that it is a whole robot's file.")

    movable = _movable(joints)
    children, joint_above = _connections(links, joints)
    tree = Tree(source)
    visuals = Visuals(source, tree, robot, links.values())
    root = tree.add(robot.get("name") or source.path.stem, NONE, to_metres_upright(1, "z"))
    numbers, moved = dict[str, int](), dict[int, Joint]()
    waiting = [(name, root) for name in reversed(links) if name not in joint_above]
    while waiting:
        name, parent = waiting.pop()
        above = joint_above.get(name)
        joint = movable.get(above or "")
        pose = joint.poses(np.array([joint.offset]))[0] if joint else joints[above].origin() if above else np.eye(4)
        numbers[name] = tree.add(name, parent, pose)
        moved |= {numbers[name]: joint} if joint else {}
        waiting += [(child, numbers[name]) for child in reversed(children[name])]
    for name, link in links.items():
        if name not in numbers:
            raise link.error("its joints form a loop, and a URDF is a tree. Remove one of them.")
        visuals.add(link, numbers[name])
    if not visuals.meshes and robot.find("link/collision") is not None:
        source.warn("", "it shows nothing, since collision shapes are not drawn. Give its links a <visual>.")
    return Model(source.path.stem, replace(visuals.nodes(), joints=moved), visuals.meshes)


def _is_macro(element: Element) -> bool:
    return element.tag.startswith("xacro:") or any(map(_MACRO.search, element.attrib.values()))


def _by_name(source: Source, robot: Element, tag: str) -> dict[str, Place]:
    found: dict[str, Place] = {}
    for index, element in enumerate(robot.findall(tag), 1):
        name = Place(source, f"{tag} {index}", element).text("name")
        place = Place(source, f"{tag} {name!r}", element)
        if found.setdefault(name, place) is not place:
            raise place.error(f"another {tag} has the same name. Rename one.")
    return found


def _connections(links: dict[str, Place], joints: dict[str, Place]) -> tuple[dict[str, list[str]], dict[str, str]]:
    """Each link's children, and the joint that it hangs from."""
    children, joint_above = defaultdict[str, list[str]](list), dict[str, str]()
    for name, joint in joints.items():
        parent, child = (joint.child(end).text("link") for end in ("parent", "child"))
        for link in (parent, child):
            if link not in links:
                raise joint.error(f"there is no link {link!r}. Add it, or correct the name.")
        if joint_above.setdefault(child, name) != name:
            raise joint.error(f"the link {child!r} hangs from {joint_above[child]!r} already. Remove one of the two.")
        children[parent].append(child)
    return children, joint_above


def _movable(joints: dict[str, Place]) -> dict[str, Joint]:
    given = {name: _joint(name, each) for name, each in joints.items() if each.text("type") not in _RIGID}
    # A mimic of a mimic follows the first's leader.
    resolved = {name: joint for name, joint in given.items() if joint.leader == name}
    for name in given:
        chain: dict[str, Joint] = {}
        while name not in resolved:
            chain[name] = joint = given[name]
            if joint.leader in chain or joint.leader not in given:
                cause = f"it mimics {joint.leader!r}, which is no joint that can be moved. Correct the name."
                raise joints[name].error(cause)
            name = joint.leader
        for name, joint in reversed(chain.items()):
            above = resolved[joint.leader]
            multiplier, offset = joint.multiplier * above.multiplier, joint.multiplier * above.offset + joint.offset
            resolved[name] = replace(joint, leader=above.leader, multiplier=multiplier, offset=offset)
    return resolved


def _joint(name: str, place: Place) -> Joint:
    if (kind := place.text("type")) not in _SLIDES:
        raise place.error(f"its type {kind!r} is none of {', '.join([*_SLIDES, *_RIGID])}. Correct it.")
    axis = place.child("axis", optional=True).numbers("xyz", (1, 0, 0))
    if not axis.any():
        raise place.error("its axis is 0 0 0. Give it a direction.")
    axis /= abs(axis).max()
    limit, mimic = place.child("limit", optional=True), place.child("mimic", optional=True)
    is_limited = kind != "continuous" and place.has("limit")
    return Joint(
        name,
        place.origin(),
        axis / np.linalg.norm(axis),
        slides=_SLIDES[kind],
        limits=(limit.bound("lower"), limit.bound("upper")) if is_limited else (-np.inf, np.inf),
        leader=mimic.text("joint") if place.has("mimic") else name,
        multiplier=mimic.number("multiplier", 1),
        offset=mimic.number("offset", 0),
    )
