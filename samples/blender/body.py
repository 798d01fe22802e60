"""The humanoid's body, texture and sword. humanoid.py imports this."""

import math
from pathlib import Path
from typing import Any, NamedTuple

import bpy
from mathutils import Matrix, Vector

Point = tuple[float, float, float]
Color = tuple[float, float, float]

# The texture has one horizontal band per kind of surface. A tube wraps once around its band.
BANDS = ("head", "tunic", "sleeve", "leg", "skin")
BAND_PIXELS = 48
WIDTH = 128
SKIN, HAIR, DARK = (0.91, 0.69, 0.53), (0.33, 0.19, 0.1), (0.1, 0.08, 0.1)
CLOTH, TRIM, TROUSERS = (0.13, 0.45, 0.55), (0.95, 0.76, 0.25), (0.36, 0.33, 0.4)
LEATHER = (0.42, 0.25, 0.13)


class Ring(NamedTuple):
    """A cross-section of a tube: half its width, half its depth, and its one or two bones."""

    center: Point
    width: float
    depth: float
    bones: str


def paint(band: str, around: float, along: float) -> Color:
    """`around` is 0 at the front and 0.5 at the back. `along` runs from a tube's first ring."""
    layers: list[tuple[bool, Color]] = [(True, SKIN)]
    if band == "head":
        layers += [
            (along > 0.74 or (around > 0.21 and along > 0.36), HAIR),
            (abs(around - 0.058) < 0.017 and abs(along - 0.575) < 0.035, DARK),
            (abs(around - 0.06) < 0.03 and abs(along - 0.66) < 0.012, HAIR),
            (around < 0.045 and abs(along - 0.37 - 14 * around**2) < 0.012, (0.65, 0.3, 0.27)),
        ]
    elif band == "tunic":
        layers += [
            (True, CLOTH),
            (around < 0.014 or along > 0.93 or abs(along - 0.16) < 0.02, TRIM),
            (abs(along - 0.37) < 0.045, TRIM if around < 0.04 else LEATHER),
        ]
    elif band == "sleeve":
        layers += [(along < 0.42, TRIM), (along < 0.38, CLOTH), (0.62 < along < 0.74, LEATHER)]
    elif band == "leg":
        layers += [(True, TROUSERS), (along > 0.46, TRIM), (along > 0.48, LEATHER)]
    return [color for applies, color in layers if applies][-1]


def write_texture(path: Path) -> Any:
    """Paints and saves the image."""
    image = bpy.data.images.new(path.name, WIDTH, BAND_PIXELS * len(BANDS))
    image.pixels = [
        channel
        for band in BANDS
        for row in range(BAND_PIXELS)
        for x in range(WIDTH)
        for channel in (*paint(band, abs((x + 0.5) / WIDTH - 0.5), row / (BAND_PIXELS - 1)), 1)
    ]
    image.filepath_raw, image.file_format = str(path), "PNG"
    image.save()
    return image


class Surface:
    """Collects tubes, with their weights and texture coordinates."""

    def __init__(self) -> None:
        self.vertices: list[Vector] = []
        self.bones: list[list[str]] = []
        self.faces: list[list[int]] = []
        self.uvs: list[tuple[float, float]] = []

    def tube(self, band: str, sides: int, rings: list[Ring]) -> None:
        """Joins rings by quads. Each ring is square to the path, with its seam at the back."""
        first, last = len(self.vertices), len(rings) - 1
        for index, ring in enumerate(rings):
            before, after = rings[max(index - 1, 0)], rings[min(index + 1, last)]
            along = (Vector(after.center) - Vector(before.center)).normalized()
            across = along.cross(Vector((0, -1, 0.3 * along.y))).normalized()
            if band == "leg":
                across = Vector((-1, 0, 0))
            for side in range(sides):
                angle = math.tau * (side / sides - 0.5)
                offset = across * ring.width * math.sin(angle)
                offset += across.cross(along) * ring.depth * math.cos(angle)
                self.vertices.append(Vector(ring.center) + offset)
                self.bones.append(ring.bones.split())
        for index in range(last):
            for side in range(sides):
                corners = [(index, side), (index, side + 1), (index + 1, side + 1)]
                corners.append((index + 1, side))
                self.faces.append([first + row * sides + at % sides for row, at in corners])
                for row, at in corners:
                    height = BANDS.index(band) + 0.03 + 0.94 * row / last
                    self.uvs.append((at / sides, height / len(BANDS)))

    def to_mesh(self, name: str, origin: Vector) -> Any:
        """A smooth mesh whose positions are relative to an origin."""
        mesh = bpy.data.meshes.new(name)
        mesh.from_pydata([vertex - origin for vertex in self.vertices], [], self.faces)
        for loop, uv in zip(mesh.uv_layers.new().data, self.uvs, strict=True):
            loop.uv = uv
        for polygon in mesh.polygons:
            polygon.use_smooth = True
        return mesh


def trunk(surface: Surface) -> None:
    """The tunic and the head."""
    tunic = [
        (0.85, 0.002, 0.002, "Hips"),
        (0.86, 0.19, 0.125, "Hips"),
        (0.97, 0.17, 0.115, "Hips"),
        (1.08, 0.14, 0.1, "Hips Spine"),
        (1.2, 0.15, 0.105, "Spine Spine1"),
        (1.33, 0.18, 0.12, "Spine1 Spine2"),
        (1.46, 0.185, 0.095, "Spine2"),
        (1.52, 0.05, 0.05, "Spine2 Neck"),
    ]
    surface.tube("tunic", 12, [Ring((0, 0, z), w, d, bones) for z, w, d, bones in tunic])
    head = [(1.5, 0.045), (1.56, 0.045), (1.58, 0.075), (1.62, 0.098), (1.665, 0.108)]
    head += [(1.71, 0.11), (1.76, 0.1), (1.8, 0.065), (1.815, 0.002)]
    rings = [Ring((0, -0.01, z), r, r * 1.08, "Neck" if z < 1.57 else "Head") for z, r in head]
    surface.tube("head", 12, rings)


def limbs(surface: Surface, armature: Any, side: str, sign: float) -> None:
    """One arm with its fingers, and one leg with its boot."""

    def rings(rows: list[tuple[Point, float, float, str]]) -> list[Ring]:
        return [
            Ring((sign * x, y, z), width, depth, " ".join(side + bone for bone in bones.split()))
            for (x, y, z), width, depth, bones in rows
        ]

    arm = [
        ((0.1, 0.0, 1.43), 0.06, 0.065, "Shoulder"),
        ((0.19, 0.0, 1.44), 0.062, 0.066, "Shoulder Arm"),
        ((0.3, 0.005, 1.44), 0.054, 0.056, "Arm"),
        ((0.44, 0.01, 1.44), 0.042, 0.044, "Arm ForeArm"),
        ((0.54, 0.005, 1.44), 0.043, 0.046, "ForeArm"),
        ((0.68, 0.0, 1.44), 0.026, 0.032, "ForeArm Hand"),
        ((0.77, 0.0, 1.44), 0.018, 0.046, "Hand"),
        ((0.795, 0.0, 1.44), 0.002, 0.036, "Hand"),
    ]
    surface.tube("sleeve", 8, rings(arm))
    leg = [
        ((0.085, 0.0, 0.95), 0.075, 0.085, "UpLeg"),
        ((0.095, -0.005, 0.74), 0.08, 0.085, "UpLeg"),
        ((0.1, -0.01, 0.56), 0.06, 0.064, "UpLeg"),
        ((0.1, -0.01, 0.5), 0.058, 0.062, "UpLeg Leg"),
        ((0.1, 0.005, 0.36), 0.062, 0.066, "Leg"),
        ((0.1, 0.02, 0.14), 0.045, 0.048, "Leg"),
        ((0.1, 0.01, 0.055), 0.05, 0.072, "Foot"),
        ((0.1, -0.13, 0.033), 0.05, 0.034, "Foot ToeBase"),
        ((0.1, -0.2, 0.02), 0.002, 0.002, "ToeBase"),
    ]
    surface.tube("leg", 8, rings(leg))
    for finger in ("Thumb", "Index", "Middle", "Ring", "Pinky"):
        bones = [armature.data.bones[f"{side}Hand{finger}{i}"] for i in range(1, 5)]
        radii = (0.012, 0.011, 0.01, 0.002)
        joints = zip(bones, radii, strict=True)
        surface.tube("skin", 4, [Ring(bone.head_local, r, r, bone.name) for bone, r in joints])


def add_object(name: str, data: Any) -> Any:
    """Puts an object into the scene."""
    added = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(added)
    return added


def add_material(mesh: Any, name: str) -> Any:
    """Gives a mesh a material, and returns the material's node tree."""
    material = bpy.data.materials.new(name)
    material.use_nodes = True
    mesh.materials.append(material)
    return material.node_tree


def build_body(armature: Any, texture: Path) -> Any:
    """The skinned, textured body."""
    surface = Surface()
    trunk(surface)
    limbs(surface, armature, "Left", 1)
    limbs(surface, armature, "Right", -1)
    # The mesh stands off the origin, so that its bind shape is not the identity.
    origin = Vector((0.0, 0.0, 0.5))
    body = add_object("Body", surface.to_mesh("Body", origin))
    body.location, body.parent = origin, armature
    groups = {bone.name: body.vertex_groups.new(name=bone.name) for bone in armature.data.bones}
    for vertex, bones in enumerate(surface.bones):
        for bone in bones:
            groups[bone].add([vertex], 1 / len(bones), "REPLACE")
    body.modifiers.new("Armature", "ARMATURE").object = armature

    tree = add_material(body.data, "Clothes")
    image = tree.nodes.new("ShaderNodeTexImage")
    image.image = write_texture(texture)
    tree.links.new(image.outputs["Color"], tree.nodes["Principled BSDF"].inputs["Base Color"])
    return body


def build_sword(armature: Any) -> Any:
    """A rigid prop on the right hand."""
    profile = [(-0.1, 0.002, 0.002), (-0.08, 0.022, 0.022), (-0.06, 0.013, 0.013)]
    profile += [(0.06, 0.013, 0.013), (0.061, 0.09, 0.016), (0.08, 0.09, 0.016)]
    profile += [(0.081, 0.028, 0.008), (0.55, 0.026, 0.007), (0.63, 0.001, 0.001)]
    surface = Surface()
    surface.tube("skin", 4, [Ring((0, 0, z), width, depth, "") for z, width, depth in profile])
    sword = add_object("Sword", surface.to_mesh("Sword", Vector()))
    for polygon in sword.data.polygons:
        polygon.use_smooth = False
    shader = add_material(sword.data, "Steel").nodes["Principled BSDF"]
    shader.inputs["Base Color"].default_value = (0.7, 0.73, 0.78, 1)
    sword.parent, sword.parent_type, sword.parent_bone = armature, "BONE", "RightHand"
    bpy.context.view_layer.update()
    grip = Matrix.Translation((-0.79, 0, 1.412))
    sword.matrix_world = grip @ Matrix.Rotation(math.pi / 2, 4, "X")
    return sword
