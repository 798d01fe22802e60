"""Exports the walking humanoid as glTF, FBX and BVH, which a test compares with its COLLADA.

Run it with Blender 4.5 as a Python module: python formats.py tests/cases/formats
"""

import functools
import sys
import tempfile
from pathlib import Path

import bpy
import gaits
from body import build_body, build_sword
from humanoid import animate, build_armature


def main(folder: Path, texture: Path) -> None:
    """Writes the three files. The first two hold the texture themselves."""
    folder.mkdir(parents=True, exist_ok=True)
    armature = build_armature("")
    build_body(armature, texture)
    build_sword(armature)
    walk = gaits.WALK
    motion = functools.partial(gaits.stride, armature, walk)
    animate(armature, "", motion, walk.frames, walk.frames_per_key)
    bpy.context.scene.frame_set(0)
    bpy.ops.export_scene.gltf(filepath=str(folder / "humanoid.glb"))
    bpy.ops.export_scene.fbx(
        filepath=str(folder / "humanoid.fbx"),
        add_leaf_bones=False,
        bake_anim_use_all_actions=False,
        bake_anim_use_all_bones=False,
        bake_anim_use_nla_strips=False,
        bake_anim_simplify_factor=0.01,
        path_mode="COPY",
        embed_textures=True,
    )
    # This exporter keeps Blender's Z up.
    bpy.context.view_layer.objects.active = armature
    bpy.ops.export_anim.bvh(
        filepath=str(folder / "humanoid.bvh"),
        global_scale=100,
        frame_start=0,
        frame_end=walk.frames,
        root_transform_only=True,
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]).resolve(), Path(scratch) / "humanoid.png")
