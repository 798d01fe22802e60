"""Exports one scene of materials as both COLLADA and glTF, for a test that compares the two.

Run it with Blender 4.5 as a Python module: python materials.py tests/cases/materials/swatches
"""

import sys
from pathlib import Path
from typing import Any

import bpy

# The inputs of each material's Principled BSDF that differ from Blender's defaults.
SWATCHES: dict[str, dict[str, Any]] = {
    "Paint": {"Base Color": (0.8, 0.2, 0.05, 1.0)},
    "Glass": {"Base Color": (0.1, 0.3, 0.6, 1.0), "Alpha": 0.25},
    "Ghost": {"Alpha": 0.0},
    "Metal": {"Base Color": (0.9, 0.7, 0.3, 1.0), "Metallic": 0.75},
    "Lamp": {"Emission Color": (0.1, 0.5, 0.2, 1.0), "Emission Strength": 1.0},
    "Cloth": {},
    "Screen": {"Emission Strength": 1.0},
}
# The input that an image is linked to.
LINKS = {"Cloth": "Base Color", "Screen": "Emission Color"}


def add_material(name: str, image: Any) -> Any:
    material = bpy.data.materials.new(name)
    material.use_nodes = True
    tree = material.node_tree
    inputs = tree.nodes["Principled BSDF"].inputs
    for key, value in SWATCHES[name].items():
        inputs[key].default_value = value
    if name in LINKS:
        texture = tree.nodes.new("ShaderNodeTexImage")
        texture.image = image
        tree.links.new(texture.outputs["Color"], inputs[LINKS[name]])
    return material


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    bpy.ops.wm.read_factory_settings(use_empty=True)
    image = bpy.data.images.new("weave", 2, 2)
    image.filepath_raw = str(folder / "weave.png")
    image.save()
    for position, name in enumerate(SWATCHES):
        bpy.ops.mesh.primitive_plane_add(size=1, location=(position, 0, 0))
        bpy.context.object.name = name
        bpy.context.object.data.materials.append(add_material(name, image))
    bpy.ops.wm.collada_export(filepath=str(folder / "swatches.dae"))
    bpy.ops.export_scene.gltf(filepath=str(folder / "swatches.gltf"), export_format="GLTF_SEPARATE")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
