"""Builds the humanoid in Blender, exports it, and records what Blender itself computes for it.

    blender --background --factory-startup --python samples/blender/humanoid.py

Needs a Blender with the COLLADA exporter; the committed files are from 3.4.1. Writes
characters/humanoid.dae, clips/wave.dae, and humanoid.json and humanoid-mesh.json beside this file.
"""

import json
import math
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import bpy
from mathutils import Matrix, Quaternion, Vector

HERE = Path(__file__).resolve().parent
FPS = 24
# Keys lie on even frames, so the odd and fractional ones here are between keys.
REPORTED_FRAMES = (0, 3, 6, 10.5, 17.25, 24)
SKINNED_FRAME = 5
STRIDE = 1.2

Point = tuple[float, float, float]
# Per bone: an axis of the armature's space, and degrees.
Turns = dict[str, list[tuple[Point, float]]]
X, Y, Z = (1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)


class Bone(NamedTuple):
    """A bone in metres, with Z up and the face towards -Y."""

    name: str
    parent: str | None
    head: Point
    tail: Point
    radius: float


def chain(parent: str | None, names: list[str], points: list[Point], size: float) -> Iterator[Bone]:
    """Bones from point to point, each the child of the one before."""
    for name, head, tail in zip(names, points, points[1:], strict=False):
        yield Bone(name, parent, head, tail, size)
        parent = name


def limbs(side: str, sign: float) -> Iterator[Bone]:
    """One arm with its fingers, and one leg."""

    def mirrored(points: list[Point]) -> list[Point]:
        return [(sign * x, y, z) for x, y, z in points]

    arm = [(0.04, 0.0, 1.44), (0.17, 0.0, 1.44), (0.44, 0.01, 1.44), (0.69, 0.0, 1.44)]
    names = [side + name for name in ("Shoulder", "Arm", "ForeArm", "Hand")]
    yield from chain("Spine2", names, mirrored([*arm, (0.77, 0.0, 1.44)]), 0.04)
    fingers = {"Thumb": -0.045, "Index": -0.03, "Middle": -0.01, "Ring": 0.01, "Pinky": 0.03}
    for finger, y in fingers.items():
        start, spread = (0.72, -0.015) if finger == "Thumb" else (0.78, y / 8)
        points = [(start + 0.028 * i, y + spread * i, 1.44 - 0.002 * i * i) for i in range(5)]
        names = [f"{side}Hand{finger}{i}" for i in range(1, 5)]
        yield from chain(f"{side}Hand", names, mirrored(points), 0.008)
    leg = [(0.09, 0.0, 0.93), (0.1, -0.01, 0.51), (0.1, 0.02, 0.09), (0.1, -0.1, 0.02)]
    names = [side + name for name in ("UpLeg", "Leg", "Foot", "ToeBase", "ToeEnd")]
    yield from chain("Hips", names, mirrored([*leg, (0.1, -0.17, 0.02), (0.1, -0.2, 0.02)]), 0.05)


def bones() -> list[Bone]:
    """All 66 bones, parents first."""
    heights = (0.98, 1.08, 1.2, 1.33, 1.49, 1.58, 1.78, 1.8)
    names = ["Hips", "Spine", "Spine1", "Spine2", "Neck", "Head", "HeadTop"]
    spine = chain(None, names, [(0.0, 0.0, z) for z in heights], 0.09)
    jaw = Bone("Jaw", "Head", (0.0, -0.04, 1.61), (0.0, -0.11, 1.57), 0.03)
    return [*spine, jaw, *limbs("Left", 1), *limbs("Right", -1)]


def add_object(name: str, data: Any) -> Any:
    """Puts an object into the scene."""
    added = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(added)
    return added


def build_armature(prefix: str) -> Any:
    """An empty scene with the armature in it."""
    bpy.ops.wm.read_factory_settings(use_empty=True)
    scene = bpy.context.scene
    scene.render.fps, scene.frame_start, scene.frame_end = FPS, 0, FPS
    armature = add_object("Armature", bpy.data.armatures.new("Armature"))
    bpy.context.view_layer.objects.active = armature
    bpy.ops.object.mode_set(mode="EDIT")
    for bone in bones():
        made = armature.data.edit_bones.new(prefix + bone.name)
        made.head, made.tail = bone.head, bone.tail
        made.parent = armature.data.edit_bones[prefix + bone.parent] if bone.parent else None
    bpy.ops.object.mode_set(mode="OBJECT")
    return armature


def build_body(armature: Any) -> Any:
    """A wedge around each bone, whose base also follows the parent."""
    # The mesh stands off the origin, so that its bind shape is not the identity.
    origin = Vector((0.0, 0.0, 0.5))
    vertices: list[Vector] = []
    faces: list[list[int]] = []
    weights: list[dict[str, float]] = []
    for bone in bones():
        frame, first = armature.data.bones[bone.name].matrix_local, len(vertices)
        for angle in (0.0, math.tau / 3, -math.tau / 3):
            corner = Vector((math.cos(angle), 0.0, math.sin(angle))) * bone.radius
            vertices.append(frame @ corner - origin)
            weights.append({bone.name: 0.75, bone.parent: 0.25} if bone.parent else {bone.name: 1})
        vertices.append(Vector(bone.tail) - origin)
        weights.append({bone.name: 1})
        faces += [
            [first + i for i in face] for face in ((0, 1, 2), (0, 3, 1), (1, 3, 2), (2, 3, 0))
        ]
    body = add_object("Body", bpy.data.meshes.new("Body"))
    body.data.from_pydata(vertices, [], faces)
    body.location, body.parent = origin, armature
    groups = {bone.name: body.vertex_groups.new(name=bone.name) for bone in bones()}
    for vertex, shares in enumerate(weights):
        for name, share in shares.items():
            groups[name].add([vertex], share, "REPLACE")
    body.modifiers.new("Armature", "ARMATURE").object = armature
    return body


def walk(phase: float) -> Turns:
    """Two steps per turn of the phase."""
    turns: Turns = {
        "Hips": [(Z, -6 * math.sin(phase))],
        "Spine1": [(Z, 9 * math.sin(phase)), (X, 3)],
        "Head": [(Z, -3 * math.sin(phase))],
    }
    for side, sign in (("Left", 1), ("Right", -1)):
        swing, lift = sign * math.sin(phase), sign * math.cos(phase)
        turns[f"{side}UpLeg"] = [(X, -24 * swing - 8)]
        turns[f"{side}Leg"] = [(X, 8 + 48 * max(0.0, lift) ** 2)]
        turns[f"{side}Foot"] = [(X, -8 * swing)]
        turns[f"{side}Arm"] = [(X, 22 * swing), (Y, sign * 72)]
        turns[f"{side}ForeArm"] = [(Z, -sign * (22 - 12 * swing))]
        for finger in ("Index", "Middle", "Ring", "Pinky"):
            turns[f"{side}Hand{finger}2"] = [(Y, sign * (25 + 6 * swing))]
    return turns


def wave(phase: float) -> Turns:
    """The right hand waves once."""
    return {
        "LeftArm": [(Y, 75 + math.sin(phase))],
        "RightArm": [(Y, 15 + 4 * math.sin(phase))],
        "RightForeArm": [(Y, 70 + 25 * math.sin(phase))],
    }


def animate(armature: Any, prefix: str, turns_at: Callable[[float], Turns], stride: float) -> None:
    """Keys one second, on every other frame."""
    for frame in range(0, FPS + 1, 2):
        phase = math.tau * frame / FPS
        for name, turns in turns_at(phase).items():
            bone = armature.pose.bones[prefix + name]
            to_bone = bone.bone.matrix_local.to_3x3().inverted()
            bone.rotation_quaternion = Quaternion()
            for axis, degrees in turns:
                bone.rotation_quaternion @= Quaternion(
                    to_bone @ Vector(axis), math.radians(degrees)
                )
            bone.keyframe_insert("rotation_quaternion", frame=frame)
            if name == "Hips":
                bob = 0.02 * (math.cos(2 * phase) - 1)
                bone.location = to_bone @ Vector((0.0, -stride * frame / FPS, bob))
                bone.keyframe_insert("location", frame=frame)
    # The exporter writes linear keys, so Blender must play linear ones to be comparable.
    for curve in armature.animation_data.action.fcurves:
        for key in curve.keyframe_points:
            key.interpolation = "LINEAR"


def export(path: Path) -> None:
    """Exports the scene, with fixed dates so that a rerun changes nothing."""
    bpy.context.scene.frame_set(0)
    bpy.ops.wm.collada_export(filepath=str(path), sampling_rate=2, use_blender_profile=False)
    text = path.read_text(encoding="utf-8")
    text = re.sub(r"\d{4}-\d\d-\d\dT[\d:]+", "2026-01-01T00:00:00", text)
    path.write_text(text, encoding="utf-8")


def rounded(numbers: Iterable[float]) -> list[float]:
    """Six decimals, and no negative zero."""
    return [round(number, 6) + 0.0 for number in numbers]


def columns(matrix: Matrix) -> list[float]:
    """Sixteen numbers, column by column."""
    return rounded(number for column in matrix.col for number in column)


def go_to(frame: float) -> None:
    """Evaluates the scene at a whole or fractional frame."""
    bpy.context.scene.frame_set(int(frame), subframe=frame % 1)


def report_joints(armature: Any) -> dict[str, Any]:
    """Each bone's world matrix at rest and at the reported frames."""
    samples = []
    for frame in REPORTED_FRAMES:
        go_to(frame)
        world = {bone.name: columns(bone.matrix) for bone in armature.pose.bones}
        samples.append({"time": frame / FPS, "world": world})
    rest = {bone.name: columns(bone.matrix_local) for bone in armature.data.bones}
    return {"rest": rest, "samples": samples}


def report_mesh(body: Any) -> dict[str, Any]:
    """Each vertex as stored, with its weights, and where Blender's own skinning puts it."""
    go_to(SKINNED_FRAME)
    skinned = body.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.vertices
    vertices = [
        {
            "position": rounded(vertex.co),
            "weights": [[group.group, group.weight] for group in vertex.groups],
            "skinned": rounded(body.matrix_world @ skinned[vertex.index].co),
        }
        for vertex in body.data.vertices
    ]
    slots = [group.name for group in body.vertex_groups]
    return {"time": SKINNED_FRAME / FPS, "slots": slots, "vertices": vertices}


def write_json(name: str, value: dict[str, Any]) -> None:
    """One line per matrix or vertex."""
    text = json.dumps(value, separators=(",", ":"))
    (HERE / name).write_text(re.sub(r'(\],(?="[A-Z])|},)', "\\1\n", text) + "\n", encoding="utf-8")


def main() -> None:
    """Writes all four files."""
    armature = build_armature("")
    body = build_body(armature)
    animate(armature, "", walk, STRIDE)
    write_json("humanoid.json", report_joints(armature))
    write_json("humanoid-mesh.json", report_mesh(body))
    export(HERE.parent / "characters" / "humanoid.dae")

    # A clip in a file of its own, with the prefix that Mixamo gives its bones.
    animate(build_armature("mixamorig:"), "mixamorig:", wave, 0.0)
    export(HERE.parent / "clips" / "wave.dae")


main()
