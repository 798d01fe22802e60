// Draws the large view.
"use strict";

/** The meshes are drawn coarser in a larger view, so that clips still play smoothly. */
const MOST_MESH_PIXELS = 1_000_000;

function draw() {
  const { rig, camera, joint } = state;
  const { clientWidth: width, clientHeight: height } = canvas;
  if (!rig || width === 0 || height === 0) return;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = penOf(canvas);
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.lineCap = "round";

  const frame = frameAt(rig.skeleton, state.motion, state.time);
  const { world } = frame;
  if (state.isFollowing) camera.center = originOf(world[joint]);
  const view = viewMatrix(camera, width, height);
  const points = world.map((matrix) => transformPoint(view, originOf(matrix)));
  state.onScreen = points;

  const square = drawFloor(pen, view, camera);
  drawPath(pen, state.path.map((point) => transformPoint(view, point)));
  if (rig.meshes.length > 0) {
    pen.save();
    pen.resetTransform();
    drawMeshes(pen, rig, frame, camera, Math.min(1, Math.sqrt(MOST_MESH_PIXELS / (canvas.width * canvas.height))));
    pen.restore();
  }
  const showsSkeleton = rig.meshes.length === 0 || skeletonBox.checked;
  drawSkeleton(pen, rig.skeleton, points, joint, 2.5, showsSkeleton);
  if (showsSkeleton && world.length <= MOST_JOINTS_WITH_AXES) {
    world.forEach((matrix, each) => drawAxes(pen, multiply(view, matrix), points[each], 24));
  }
  if (partsBox.checked && rig.skeleton.parts.length > 0) drawParts(pen, rig.skeleton, points, width);
  if (joint >= 0) {
    drawAxes(pen, multiply(view, world[joint]), points[joint], 48);
    drawLabel(pen, rig.skeleton.names[joint], points[joint][0] + 10, points[joint][1] + 18, "#24292f");
  }
  drawAxes(pen, multiply(view, rig.skeleton.upright), [42, height - 42], 26);
  drawLabel(pen, `Floor squares: ${Number(square.toPrecision(1))} m`, 10, 18, COLORS.text);
  drawLabel(pen, matchMedia("(pointer: coarse)").matches ? "Drag to orbit, pinch to zoom" : "Drag to orbit, with Shift to pan", 84, height - 10, COLORS.text);
}
