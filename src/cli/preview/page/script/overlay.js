// Draws the lines: the floor with its path, the axes, the skeleton and its parts. Lengths are in CSS pixels.
"use strict";

const COLORS = { bone: "#0b62c4", joint: "#09386e", helper: "#8c959f", chosen: "#e16f00", floor: "#dde2e8", path: "#1a7f37", part: "#6639ba", text: "#57606a" };
const AXIS_COLORS = ["#d1242f", "#1a7f37", "#8250df"];
/** A rig with so few joints shows little but their orientation, so all their axes are drawn. */
const MOST_JOINTS_WITH_AXES = 4;
const LABEL_HEIGHT = 14;
/** How far the labels of parts keep from the figure. */
const LABEL_MARGIN = 24;

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {number[]} from
 * @param {number[]} to
 * @param {string} color
 * @param {number} width
 */
function drawLine(pen, from, to, color, width) {
  pen.strokeStyle = color;
  pen.lineWidth = width;
  pen.beginPath();
  pen.moveTo(from[0], from[1]);
  pen.lineTo(to[0], to[1]);
  pen.stroke();
}

/**
 * Text with a white edge, which can be read over a mesh.
 * @param {CanvasRenderingContext2D} pen
 * @param {string} text
 * @param {number} x
 * @param {number} y
 * @param {string} color
 */
function drawLabel(pen, text, x, y, color) {
  pen.font = "12px sans-serif";
  pen.lineJoin = "round";
  pen.lineWidth = 3;
  pen.strokeStyle = "#fff";
  pen.strokeText(text, x, y);
  pen.fillStyle = color;
  pen.fillText(text, x, y);
}

/**
 * A grid at height 0, under the camera's center.
 * @param {CanvasRenderingContext2D} pen
 * @param {Matrix} view
 * @param {Camera} camera
 * @returns {number} The side of a square, in metres.
 */
function drawFloor(pen, view, { center, radius }) {
  const side = 10 ** Math.round(Math.log10(radius / 4));
  const count = Math.ceil(radius / side);
  const [x, , z] = center.map((value) => Math.round(value / side) * side);
  /** @type {(across: number, along: number) => Point} */
  const corner = (across, along) => transformPoint(view, [x + across * side, 0, z + along * side]);
  for (let line = -count; line <= count; line++) {
    drawLine(pen, corner(line, -count), corner(line, count), COLORS.floor, 1);
    drawLine(pen, corner(-count, line), corner(count, line), COLORS.floor, 1);
  }
  return side;
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Matrix} onScreen From the space whose axes are drawn to pixels.
 * @param {number[]} origin
 * @param {number} length
 */
function drawAxes(pen, onScreen, origin, length) {
  AXIS_COLORS.forEach((color, axis) => {
    const [x, y, z] = onScreen.slice(3 * axis, 3 * axis + 3);
    const scale = length / (Math.hypot(x, y, z) || 1);
    const tip = [origin[0] + x * scale, origin[1] + y * scale];
    drawLine(pen, origin, tip, color, 2);
    drawLabel(pen, "XYZ"[axis], tip[0] + 3, tip[1] - 2, color);
  });
}

/**
 * Bones are solid. Helpers are hollow squares on dashed lines.
 * @param {CanvasRenderingContext2D} pen
 * @param {Skeleton} skeleton
 * @param {Point[]} points The joints on the screen.
 * @param {number} chosen It is lit with all below it. -1 for none.
 * @param {number} width Of a bone.
 * @param {boolean} isWhole Whether the joints that are not lit are drawn too.
 */
function drawSkeleton(pen, { parents, helpers }, points, chosen, width, isWhole) {
  /** @type {boolean[]} */
  const isLit = [];
  parents.forEach((parent, joint) => {
    isLit.push(joint === chosen || (parent >= 0 && isLit[parent]));
    if (parent < 0 || !(isWhole || isLit[parent])) return;
    const isBone = !helpers[joint] && !helpers[parent];
    const color = isBone ? COLORS.bone : COLORS.helper;
    pen.setLineDash(isBone ? [] : [3, 4]);
    drawLine(pen, points[parent], points[joint], isLit[parent] ? COLORS.chosen : color, isBone ? width : 1);
  });
  pen.setLineDash([]);
  pen.lineWidth = 1;
  points.forEach(([x, y], joint) => {
    if (!(isWhole || isLit[joint])) return;
    if (helpers[joint]) {
      pen.strokeStyle = isLit[joint] ? COLORS.chosen : COLORS.helper;
      pen.strokeRect(x - width, y - width, 2 * width, 2 * width);
      return;
    }
    pen.fillStyle = isLit[joint] ? COLORS.chosen : COLORS.joint;
    pen.beginPath();
    pen.arc(x, y, width, 0, 2 * Math.PI);
    pen.fill();
  });
}

/**
 * A clip's way over the floor, with a ring where it starts.
 * @param {CanvasRenderingContext2D} pen
 * @param {Point[]} points On the screen.
 */
function drawPath(pen, points) {
  if (points.length === 0) return;
  points.slice(1).forEach((point, at) => drawLine(pen, points[at], point, COLORS.path, 2));
  pen.beginPath();
  pen.arc(points[0][0], points[0][1], 4, 0, 2 * Math.PI);
  pen.stroke();
}

/**
 * Names a humanoid's parts in two columns beside it, each with a line to its joint. The tree names the fingers.
 * @param {CanvasRenderingContext2D} pen
 * @param {Skeleton} skeleton
 * @param {Point[]} points The joints on the screen.
 * @param {number} width Of the view.
 */
function drawParts(pen, { parts }, points, width) {
  const main = parts.filter(([name]) => !/\d/.test(name)).map(([name, joint]) => ({ name, point: points[joint] }));
  main.sort((a, b) => a.point[0] - b.point[0]);
  const half = Math.ceil(main.length / 2);
  [main.slice(0, half), main.slice(half)].forEach((column, side) => {
    const widest = Math.max(...column.map(({ name }) => name.length * LABEL_HEIGHT * 0.45));
    const x = side ? Math.min(main[main.length - 1].point[0] + LABEL_MARGIN, width - widest) : Math.max(main[0].point[0] - LABEL_MARGIN, widest);
    let y = -Infinity;
    pen.textAlign = side ? "left" : "right";
    for (const { name, point } of column.sort((a, b) => a.point[1] - b.point[1])) {
      y = Math.max(y + LABEL_HEIGHT, point[1]);
      drawLine(pen, point, [x, y], COLORS.part, 0.6);
      drawLine(pen, point, point, COLORS.part, 6);
      drawLabel(pen, name, x, y + 4, COLORS.part);
    }
  });
  pen.textAlign = "left";
}
