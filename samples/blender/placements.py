"""Exports one small character with its armature placed in several ways, and Blender's own vertices.

    blender --background --factory-startup --python samples/blender/placements.py

Writes tests/cases/blender. The committed files are from Blender 3.4.1.
"""

import itertools
import json
import re
from pathlib import Path
from typing import Any

import bpy

OUT = Path(__file__).resolve().parents[2] / "tests" / "cases" / "blender"
CORNERS = [(0.3, 0.0, 0.4), (0.0, 0.2, 2.0), (-0.4, 0.1, 1.6)]
BONE_OF_CORNER = [0, 1, 1]


def place(name: str, data: Any, parent: Any, amount: float) -> Any:
    """Adds an object that is moved, turned and scaled."""
    added = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(added)
    added.parent = parent
    added.location = (amount, 2 * amount, -amount)
    added.rotation_euler = (0.3 * amount, -0.5 * amount, 0.8 * amount)
    added.scale = (1 + amount / 2,) * 3
    return added


def build(is_parented: bool, is_nested: bool) -> Any:
    """Two bones and a triangle. The upper bone swings for one second. Returns the mesh object."""
    bpy.ops.wm.read_factory_settings(use_empty=True)
    scene = bpy.context.scene
    scene.render.fps, scene.frame_start, scene.frame_end = 2, 0, 2
    group = place("Group", None, None, -0.6) if is_nested else None
    armature = place("Armature", bpy.data.armatures.new("Armature"), group, 1.0)
    bpy.context.view_layer.objects.active = armature
    bpy.ops.object.mode_set(mode="EDIT")
    lower, upper = (armature.data.edit_bones.new(name) for name in ("Lower", "Upper"))
    lower.head, lower.tail = (0, 0, 0), (0, 0, 1)
    upper.head, upper.tail, upper.parent = (0, 0, 1), (0.2, 0, 2), lower
    bpy.ops.object.mode_set(mode="OBJECT")

    body = place("Body", bpy.data.meshes.new("Body"), armature if is_parented else group, 0.4)
    body.data.from_pydata(CORNERS, [], [(0, 1, 2)])
    groups = [body.vertex_groups.new(name=name) for name in ("Lower", "Upper")]
    for corner, bone in enumerate(BONE_OF_CORNER):
        groups[bone].add([corner], 1.0, "REPLACE")
    body.modifiers.new("Armature", "ARMATURE").object = armature

    swinging = armature.pose.bones["Upper"]
    swinging.rotation_mode = "XYZ"
    for frame, angle in ((0, 0.0), (2, 0.7)):
        swinging.rotation_euler = (angle, 0, angle / 2)
        swinging.keyframe_insert("rotation_euler", frame=frame)
    return body


def skinned_corners(body: Any) -> list[Any]:
    """Per vertex: its slot, its stored position, and its world position after one second."""
    bpy.context.scene.frame_set(2)
    vertices = body.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.vertices
    world = [[round(number, 5) for number in body.matrix_world @ v.co] for v in vertices]
    return list(zip(BONE_OF_CORNER, CORNERS, world, strict=True))


def main() -> None:
    """Writes a file per combination, and the answers."""
    OUT.mkdir(parents=True, exist_ok=True)
    answers = {}
    for words in itertools.product(
        ("parented", "free"), ("top", "nested"), ("matrix", "decomposed")
    ):
        name = "-".join(words)
        answers[name] = skinned_corners(build("parented" in words, "nested" in words))
        bpy.context.scene.frame_set(0)
        path = OUT / f"{name}.dae"
        bpy.ops.wm.collada_export(
            filepath=str(path),
            use_blender_profile=False,
            export_object_transformation_type_selection=words[2],
            export_animation_transformation_type_selection=words[2],
        )
        text = re.sub(r"\d{4}-\d\d-\d\dT[\d:]+", "2026-01-01T00:00:00", path.read_text("utf-8"))
        path.write_text(text, "utf-8")
    (OUT / "answers.json").write_text(json.dumps(answers).replace(']], "', ']],\n"') + "\n")


main()
