// The large view: which rig and motion it shows, at what time, and from where.
"use strict";

const REST_POSE = "rest pose";
/** The meshes are drawn coarser in a larger view, so that clips still play smoothly. */
const MOST_MESH_PIXELS = 1_000_000;
/** How many moments of a clip are looked at to frame it. */
const FRAMING_SAMPLES = 12;

const canvas = element("view", HTMLCanvasElement);
const poseMenu = element("pose", HTMLSelectElement);
const playButton = element("play", HTMLButtonElement);
const scrubber = element("time", HTMLInputElement);
const skeletonBox = element("skeleton", HTMLInputElement);

const state = {
  /** @type {Rig | null} */
  rig: null,
  /** @type {Motion} */
  motion: { duration: 0, frameCount: 1, constants: new Float32Array(), tracks: [] },
  time: 0,
  /** The running animation frame request, or 0. */
  playing: 0,
  camera: cameraAround(boxAround([])),
  /** The camera that shows the whole motion. */
  home: cameraAround(boxAround([])),
  /** The chosen joint, or -1. */
  joint: -1,
  /** Whether the camera stays on the chosen joint. */
  isFollowing: false,
  /** @type {Point[]} */
  onScreen: [],
};

/**
 * Fills the viewer and its menu. `showPose` must follow.
 * @param {string} name
 * @param {Rig} rig
 */
function showRig(name, rig) {
  state.rig = rig;
  state.joint = -1;
  element("viewer", HTMLElement).hidden = false;
  element("chosen", HTMLElement).textContent = name;
  element("skeleton-option", HTMLElement).hidden = rig.meshes.length === 0;
  element("focus", HTMLButtonElement).disabled = true;
  const { low, high } = boxOfBody(rig, worldMatrices(rig.skeleton, restMotion(rig.skeleton), 0));
  const height = Number((high[1] - low[1]).toPrecision(3));
  element("height", HTMLElement).textContent = `${height} m tall at rest`;
  buildMenu(rig.menu);
  loadImages(rig).then(draw);
}

/** @param {MenuLine[]} menu */
function buildMenu(menu) {
  poseMenu.replaceChildren(new Option(REST_POSE));
  const group = () => poseMenu.querySelector("optgroup:last-child");
  /** @type {Map<string, number>} */
  const uses = new Map();
  for (const { group: label, name } of menu) {
    if (group()?.getAttribute("label") !== label) {
      poseMenu.append(Object.assign(document.createElement("optgroup"), { label }));
    }
    // The address names a line, so equal names are numbered.
    const count = (uses.get(name) ?? 0) + 1;
    uses.set(name, count);
    const text = count > 1 ? `${name} (${count})` : name;
    group()?.append(new Option(text, text));
  }
}

/**
 * Shows a line of the menu, framed so that all of its motion stays in view.
 * @param {string | null} name If the menu lacks it: the rig's own first clip, or its rest pose.
 */
function showPose(name) {
  const { rig } = state;
  if (!rig) return;
  setPlaying(false);
  poseMenu.value = name ?? "";
  if (poseMenu.selectedIndex < 0) {
    const isOwnClip = (/** @type {MenuLine} */ line) => line.group === "This file" && readItem(line.motion).duration > 0;
    poseMenu.selectedIndex = rig.menu.findIndex(isOwnClip) + 1;
  }
  const { skeleton } = rig;
  const line = rig.menu[poseMenu.selectedIndex - 1];
  const motion = line ? readMotion(readItem(line.motion), skeleton.rest) : restMotion(skeleton);
  const samples = Math.min(FRAMING_SAMPLES, motion.frameCount);
  const corners = [];
  for (let sample = 0; sample < samples; sample++) {
    const time = (motion.duration * sample) / Math.max(1, samples - 1);
    const { low, high } = boxOfBody(rig, worldMatrices(skeleton, motion, time));
    corners.push(low, high);
  }
  state.motion = motion;
  state.home = cameraAround(boxAround(corners));
  state.camera = { ...state.home, yaw: state.camera.yaw, pitch: state.camera.pitch };
  state.isFollowing = false;
  scrubber.max = String(motion.duration);
  scrubber.disabled = playButton.disabled = motion.duration === 0;
  seek(0);
}

/** @param {number} time */
function seek(time) {
  const { duration, frameCount } = state.motion;
  state.time = time;
  scrubber.value = String(time);
  const rate = Number(((frameCount - 1) / duration).toPrecision(2));
  const clock = `${time.toFixed(2)} / ${duration.toFixed(2)} s, ${rate} frames/s`;
  element("clock", HTMLElement).textContent = duration > 0 ? clock : "";
  draw();
}

/** @param {boolean} isPlaying */
function setPlaying(isPlaying) {
  cancelAnimationFrame(state.playing);
  playButton.textContent = isPlaying ? "Pause" : "Play";
  const start = performance.now() - state.time * 1000;
  const step = () => {
    seek(((performance.now() - start) / 1000) % state.motion.duration);
    state.playing = requestAnimationFrame(step);
  };
  state.playing = isPlaying ? requestAnimationFrame(step) : 0;
}

function draw() {
  const { rig, camera, joint } = state;
  const { clientWidth: width, clientHeight: height } = canvas;
  if (!rig || width === 0 || height === 0) return;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = penOf(canvas);
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.lineCap = "round";

  const world = worldMatrices(rig.skeleton, state.motion, state.time);
  if (state.isFollowing) camera.center = originOf(world[joint]);
  const view = viewMatrix(camera, width, height);
  const points = world.map((matrix) => transformPoint(view, originOf(matrix)));
  state.onScreen = points;

  const square = drawFloor(pen, view, camera);
  if (rig.meshes.length > 0) {
    pen.save();
    pen.resetTransform();
    drawMeshes(pen, rig, world, camera, Math.min(1, Math.sqrt(MOST_MESH_PIXELS / (canvas.width * canvas.height))));
    pen.restore();
  }
  if (rig.meshes.length === 0 || skeletonBox.checked) {
    drawSkeleton(pen, rig.skeleton, points, joint, 2.5);
    if (world.length <= MOST_JOINTS_WITH_AXES) {
      world.forEach((matrix, each) => drawAxes(pen, multiply(view, matrix), points[each], 24));
    }
  }
  if (joint >= 0) {
    drawAxes(pen, multiply(view, world[joint]), points[joint], 48);
    drawLabel(pen, rig.skeleton.names[joint], points[joint][0] + 10, points[joint][1] + 18, "#24292f");
  }
  drawAxes(pen, multiply(view, rig.skeleton.upright), [42, height - 42], 26);
  drawLabel(pen, `Floor squares: ${Number(square.toPrecision(1))} m`, 10, 18, COLORS.text);
  drawLabel(pen, "Drag to orbit, with Shift to pan", 84, height - 10, COLORS.text);
}
