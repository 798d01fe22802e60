"""The humanoid's motions. humanoid.py imports this."""

import math
from typing import Any, NamedTuple

from mathutils import Quaternion, Vector

X, Y, Z = (1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)
SIDES = (("Left", 1), ("Right", -1))

# Each bone's turn against its parent, about the axes of the armature.
Turns = dict[str, Quaternion]


class Gait(NamedTuple):
    """One cycle of two steps. The left foot lands at its start. Lengths are in metres."""

    frames: int
    frames_per_key: int
    stride: float
    # The share of the cycle that a foot is on the ground.
    stance: float
    crouch: float
    bob: float
    lift: float
    # In degrees.
    lean: float
    arm_swing: float
    elbow: float


WALK = Gait(24, 2, 1.2, 7 / 12, 0.062, 0.03, 0.1, 3, 22, 22)
RUN = Gait(16, 1, 2.0, 5 / 16, 0.115, 0.015, 0.24, 12, 38, 75)
IDLE = Gait(48, 6, 0.0, 1.0, 0.025, 0.004, 0.0, 1, 1.5, 14)


def turn(axis: tuple[float, float, float], degrees: float) -> Quaternion:
    """A rotation about an axis."""
    return Quaternion(axis, math.radians(degrees))


def ankle_offset(gait: Gait, share: float) -> Vector:
    """Where an ankle is against its rest position under the moving hips. It lands at share 0."""
    travel, height = 0.0, 0.0
    if share > gait.stance:
        swing = (share - gait.stance) / (1 - gait.stance)
        travel = swing * swing * (3 - 2 * swing)
        height = gait.lift * math.sin(math.pi * swing)
    return Vector((0, gait.stride * (share - travel - gait.stance / 2), height))


def leg(armature: Any, side: str, hips: Quaternion, shift: Vector, offset: Vector) -> Turns:
    """Bends a leg, knee forwards, so that its ankle is at an offset and its foot stays level."""
    pelvis = armature.data.bones["Hips"].head_local
    hip, knee, ankle = (armature.data.bones[side + n].head_local for n in ("UpLeg", "Leg", "Foot"))
    start = pelvis + shift + hips @ (hip - pelvis)
    reach = ankle + offset - start
    upper, lower = (knee - hip).length, (ankle - knee).length
    along = (reach.length**2 + upper**2 - lower**2) / (2 * reach.length)
    forwards = reach.cross(Vector(X)).normalized()
    thigh_vector = reach.normalized() * along + forwards * math.sqrt(upper**2 - along**2)
    thigh = (knee - hip).rotation_difference(thigh_vector)
    shin = (ankle - knee).rotation_difference(reach - thigh_vector)
    return {
        f"{side}UpLeg": hips.inverted() @ thigh,
        f"{side}Leg": thigh.inverted() @ shin,
        f"{side}Foot": shin.inverted(),
    }


def stride(armature: Any, gait: Gait, share: float) -> tuple[Turns, Vector]:
    """The turns at a share of a cycle, and how far the hips are from their rest position."""
    swing = math.cos(math.tau * share)
    twist = swing * min(gait.stride, 1)
    bounce = math.cos(2 * math.tau * (share - gait.stance / 2))
    # A walker is highest over the standing foot, and a runner lowest.
    shift = Vector((0, 0, gait.bob * (bounce if gait.stance > 0.5 else -bounce) - gait.crouch))
    turns = {
        "Hips": turn(Z, -6 * twist),
        "Spine1": turn(Z, 9 * twist) @ turn(X, gait.lean),
        "Head": turn(Z, -3 * twist) @ turn(X, -gait.lean / 2),
    }
    for side, sign in SIDES:
        offset = ankle_offset(gait, (share + (1 - sign) / 4) % 1)
        turns |= leg(armature, side, turns["Hips"], shift, offset)
        turns[f"{side}Arm"] = turn(X, gait.arm_swing * sign * swing) @ turn(Y, sign * 72)
        turns[f"{side}ForeArm"] = turn(Z, -sign * (gait.elbow - sign * swing * gait.arm_swing / 2))
        for finger in ("Index", "Middle", "Ring", "Pinky"):
            turns[f"{side}Hand{finger}2"] = turn(Y, sign * (55 - 25 * sign + 3 * swing))
    return turns, shift - Vector(Y) * gait.stride * share


def wave(share: float) -> tuple[Turns, Vector]:
    """The right hand waves once."""
    swing = math.sin(math.tau * share)
    turns = {
        "LeftArm": turn(Y, 75 + swing),
        "RightArm": turn(Y, 15 + 4 * swing),
        "RightForeArm": turn(Y, 70 + 25 * swing),
    }
    return turns, Vector()
