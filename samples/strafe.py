"""Prints a BVH file in which a stick figure steps sideways, for the example game.

    python3 samples/strafe.py > examples/game/assets/moves/strafe.bvh

The figure has Y up and centimetres, faces +Z, and has other proportions than the sample humanoid.
"""

import math

FRAMES = 30
STRIDE = 36.0
HIPS_HEIGHT = 92.0
ANKLE_HEIGHT = 8.0
LIFT = 9.0
# Of the thigh, and of the shin.
BONE = 46.0
# The share of the cycle that a foot is in the air.
SWING = 0.4
SIDES = (("Left", 1), ("Right", -1))


def chain(bones: list[tuple[str, float, float, float]], inside: str = "") -> str:
    """Joints that each hang on the one before. A foot pitches before it rolls."""
    if not bones:
        return inside or "End Site\n{\nOFFSET 0 0 2\n}\n"
    name, x, y, z = bones[0]
    order = "XZY" if name.endswith("Foot") else "ZXY"
    channels = " ".join(f"{axis}rotation" for axis in order)
    below = chain(bones[1:], inside)
    return f"JOINT {name}\n{{\nOFFSET {x:g} {y:g} {z:g}\nCHANNELS 3 {channels}\n{below}}}\n"


def hierarchy() -> str:
    """The legs, the spine, the arms and the head, in that order."""
    legs, arms = "", ""
    for side, left in SIDES:
        legs += chain(
            [
                (f"{side}UpLeg", 10 * left, 0, 0),
                (f"{side}Leg", 0, -BONE, 0),
                (f"{side}Foot", 0, -BONE, 0),
                (f"{side}ToeBase", 0, -ANKLE_HEIGHT, 14),
            ]
        )
        arms += chain(
            [
                (f"{side}Arm", 19 * left, 20, 0),
                (f"{side}ForeArm", 29 * left, 0, 0),
                (f"{side}Hand", 26 * left, 0, 0),
            ]
        )
    head = chain([("Neck", 0, 25, 0), ("Head", 0, 10, 0)])
    trunk = chain([("Spine", 0, 10, 0), ("Chest", 0, 18, 0)], arms + head)
    channels = "Xposition Yposition Zposition Zrotation Xrotation Yrotation"
    root = f"OFFSET 0 {2 * BONE + ANKLE_HEIGHT:g} 0\nCHANNELS 6 {channels}\n"
    return f"HIERARCHY\nROOT Hips\n{{\n{root}{legs}{trunk}}}\n"


def leg(share: float, left: int) -> list[float]:
    """The degrees of a leg's four joints. Its foot lifts at share 0, and stays level."""
    swing = min(share / SWING, 1.0)
    travel = swing * swing * (3 - 2 * swing)
    aside = STRIDE * (travel - share - (1 - SWING) / 2) + 5 * left
    down = HIPS_HEIGHT - ANKLE_HEIGHT - LIFT * math.sin(math.pi * swing)
    roll = math.degrees(math.atan2(aside, down))
    bend = math.degrees(math.acos(math.hypot(aside, down) / (2 * BONE)))
    return [roll, -bend, 0, 0, 2 * bend, 0, -bend, -roll, 0, 0, 0, 0]


def frame(share: float) -> list[float]:
    """Every channel's value. The right foot follows the left by half a cycle."""
    hips = [STRIDE * share, HIPS_HEIGHT, 0, 0, 0, 0]
    legs = leg(share % 1, 1) + leg((share + 0.5) % 1, -1)
    arms = [value for _, left in SIDES for value in (-72 * left, 0, 0, 0, 0, -25 * left, 0, 0, 0)]
    return [*hips, *legs, *[0] * 6, *arms, *[0] * 6]


def main() -> None:
    """Prints one cycle of a second, with its first pose again at the end."""
    print(f"{hierarchy()}MOTION\nFrames: {FRAMES + 1}\nFrame Time: {1 / FRAMES:.7f}")
    for number in range(FRAMES + 1):
        print(" ".join(f"{round(value, 3):g}" for value in frame(number / FRAMES)))


if __name__ == "__main__":
    main()
