"""Builds the humanoid in Blender, exports it, and records what Blender itself computes for it.

    blender --background --factory-startup --python samples/blender/humanoid.py

Needs a Blender with the COLLADA exporter; the committed files are from 3.4.1. Writes
characters/humanoid.dae with its texture, the files in clips, and the two JSON files beside it.
"""

import functools
import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import bpy
from mathutils import Matrix, Vector

# Blender does not look for modules beside a script.
sys.path.append(str(Path(__file__).resolve().parent))
import gaits
from body import add_object, build_body, build_sword

HERE = Path(__file__).resolve().parent
FPS = 24
# Keys lie on even frames, so the odd and fractional ones here are between keys.
REPORTED_FRAMES = (0, 3, 6, 10.5, 17.25, 24)
SKINNED_FRAME = 5

Point = tuple[float, float, float]
# The turns at a share of a cycle, and the travel of the hips.
Motion = Callable[[float], tuple[gaits.Turns, Vector]]


class Bone(NamedTuple):
    """A bone in metres, with Z up and the face towards -Y."""

    name: str
    parent: str | None
    head: Point
    tail: Point


def chain(parent: str | None, names: list[str], points: list[Point]) -> Iterator[Bone]:
    """Bones from point to point, each the child of the one before."""
    for name, head, tail in zip(names, points, points[1:], strict=False):
        yield Bone(name, parent, head, tail)
        parent = name


def limbs(side: str, sign: float) -> Iterator[Bone]:
    """One arm with its fingers, and one leg."""

    def mirrored(points: list[Point]) -> list[Point]:
        return [(sign * x, y, z) for x, y, z in points]

    arm = [(0.04, 0.0, 1.44), (0.17, 0.0, 1.44), (0.44, 0.01, 1.44), (0.69, 0.0, 1.44)]
    names = [side + name for name in ("Shoulder", "Arm", "ForeArm", "Hand")]
    yield from chain("Spine2", names, mirrored([*arm, (0.77, 0.0, 1.44)]))
    fingers = {"Thumb": -0.045, "Index": -0.03, "Middle": -0.01, "Ring": 0.01, "Pinky": 0.03}
    for finger, y in fingers.items():
        start, spread = (0.72, -0.015) if finger == "Thumb" else (0.78, y / 8)
        points = [(start + 0.028 * i, y + spread * i, 1.44 - 0.002 * i * i) for i in range(5)]
        names = [f"{side}Hand{finger}{i}" for i in range(1, 5)]
        yield from chain(f"{side}Hand", names, mirrored(points))
    leg = [(0.09, 0.0, 0.93), (0.1, -0.01, 0.51), (0.1, 0.02, 0.09), (0.1, -0.1, 0.02)]
    names = [side + name for name in ("UpLeg", "Leg", "Foot", "ToeBase", "ToeEnd")]
    yield from chain("Hips", names, mirrored([*leg, (0.1, -0.17, 0.02), (0.1, -0.2, 0.02)]))


def bones() -> list[Bone]:
    """All 66 bones, parents first."""
    heights = (0.98, 1.08, 1.2, 1.33, 1.49, 1.58, 1.78, 1.8)
    names = ["Hips", "Spine", "Spine1", "Spine2", "Neck", "Head", "HeadTop"]
    spine = chain(None, names, [(0.0, 0.0, z) for z in heights])
    jaw = Bone("Jaw", "Head", (0.0, -0.04, 1.61), (0.0, -0.11, 1.57))
    return [*spine, jaw, *limbs("Left", 1), *limbs("Right", -1)]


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


def animate(armature: Any, prefix: str, motion: Motion, frames: int, step: int) -> None:
    """Keys one cycle, on every `step`th frame."""
    bpy.context.scene.frame_end = frames
    for frame in range(0, frames + 1, step):
        turns, travel = motion(frame / frames)
        for name, turn in turns.items():
            bone = armature.pose.bones[prefix + name]
            rest = bone.bone.matrix_local.to_quaternion()
            local = rest.inverted() @ turn @ rest
            local.make_compatible(bone.rotation_quaternion)
            bone.rotation_quaternion = local
            bone.keyframe_insert("rotation_quaternion", frame=frame)
            if name == "Hips":
                bone.location = rest.inverted() @ travel
                bone.keyframe_insert("location", frame=frame)
    # The exporter writes linear keys, so Blender must play linear ones to be comparable.
    for curve in armature.animation_data.action.fcurves:
        for key in curve.keyframe_points:
            key.interpolation = "LINEAR"


def export(path: Path, step: int) -> None:
    """Exports the scene, with fixed dates so that a rerun changes nothing."""
    bpy.context.scene.frame_set(0)
    # Blender places a prop from its bone's tail, and the exporter writes that as from its head.
    props = [part for part in bpy.data.objects if part.parent_type == "BONE"]
    lengths = [prop.parent.data.bones[prop.parent_bone].length for prop in props]
    for prop, length in zip(props, lengths, strict=True):
        prop.location.y += length
    bpy.context.view_layer.update()
    bpy.ops.wm.collada_export(
        filepath=str(path), sampling_rate=step, use_blender_profile=False, use_texture_copies=True
    )
    for prop, length in zip(props, lengths, strict=True):
        prop.location.y -= length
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


def report_vertices(objects: list[Any]) -> list[Any]:
    """A time, and where Blender's own skinning then puts each vertex."""
    go_to(SKINNED_FRAME)
    posed = [part.evaluated_get(bpy.context.evaluated_depsgraph_get()) for part in objects]
    points = [rounded(part.matrix_world @ v.co) for part in posed for v in part.data.vertices]
    return [SKINNED_FRAME / FPS, points]


def write_json(name: str, value: Any) -> None:
    """One line per matrix or vertex."""
    text = json.dumps(value, separators=(",", ":"))
    (HERE / name).write_text(re.sub(r"(\],|},)", "\\1\n", text) + "\n", encoding="utf-8")


def export_gait(armature: Any, gait: gaits.Gait, path: Path) -> None:
    """Animates the armature, and exports the scene."""
    motion = functools.partial(gaits.stride, armature, gait)
    animate(armature, "", motion, gait.frames, gait.frames_per_key)
    export(path, gait.frames_per_key)


def main() -> None:
    """Writes all files."""
    characters, clips = HERE.parent / "characters", HERE.parent / "clips"
    armature = build_armature("")
    parts = [build_body(armature, characters / "humanoid.png"), build_sword(armature)]
    export_gait(armature, gaits.WALK, characters / "humanoid.dae")
    write_json("humanoid.json", report_joints(armature))
    write_json("humanoid-mesh.json", report_vertices(parts))

    export_gait(build_armature(""), gaits.IDLE, clips / "idle.dae")
    export_gait(build_armature(""), gaits.RUN, clips / "run.dae")
    # This clip has the prefix that Mixamo gives its bones.
    animate(build_armature("mixamorig:"), "mixamorig:", gaits.wave, FPS, 2)
    export(clips / "wave.dae", 2)


if __name__ == "__main__":
    main()
