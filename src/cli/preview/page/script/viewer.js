// The large view: which rig and motion it shows, at what time, and from where.
"use strict";

const REST_POSE = "rest pose";
/** The groups of the menu whose clips are in the rig's blob. entry.rs has the same words. */
const OWN_GROUPS = ["This file", "Assembled"];
/** How many moments of a clip are looked at to frame it. */
const FRAMING_SAMPLES = 12;
/** A path is drawn if it spans this share of the view's radius. Less is only sway. */
const LEAST_PATH = 0.1;
/** A menu may cut a longer name short, so it is also written out. */
const LONG_NAME = 28;

const viewer = element("viewer", HTMLElement);
const about = element("about", HTMLElement);
const canvas = element("view", HTMLCanvasElement);
const poseMenu = element("pose", HTMLSelectElement);
const playButton = element("play", HTMLButtonElement);
const scrubber = element("time", HTMLInputElement);
const skeletonBox = element("skeleton", HTMLInputElement);
const partsBox = element("parts", HTMLInputElement);
const PAGE_TITLE = document.title;

const state = {
  /** @type {Rig | null} */
  rig: null,
  /** @type {Motion} */
  motion: { duration: 0, frameCount: 1, constants: new Float32Array(), tracks: [] },
  /** @type {Point[]} */
  path: [],
  /** @type {Node[]} What the viewer says of the rig, whichever clip plays. */
  remarks: [],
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
 * Fills the viewer and its menu. With a rig, `showPose` must follow.
 * @param {string} name
 * @param {Rig | null} rig
 * @param {Node[]} remarks Without a rig, they say why there is none.
 */
function showRig(name, rig, remarks) {
  setPlaying(false);
  Object.assign(state, { rig, remarks, joint: -1, camera: cameraAround(boxAround([])) });
  document.title = `${name} · ${PAGE_TITLE}`;
  viewer.hidden = false;
  viewer.classList.toggle("empty", !rig);
  element("chosen", HTMLElement).textContent = name;
  about.replaceChildren(...remarks);
  if (!rig) return;
  element("size", HTMLElement).textContent = rig.size;
  element("skeleton-option", HTMLElement).hidden = rig.meshes.length === 0;
  element("parts-option", HTMLElement).hidden = rig.skeleton.parts.length === 0;
  element("focus", HTMLButtonElement).disabled = true;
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
 * @param {string[]} spellings Of its name. Without any, it is the rig's own first clip.
 */
function showPose(spellings) {
  const { rig } = state;
  if (!rig) return;
  const names = [...poseMenu.options].map((option) => option.value);
  const found = spellings.find((name) => names.includes(name));
  const isOwnClip = (/** @type {MenuLine} */ line) => OWN_GROUPS.includes(line.group) && readItem(line.motion).duration > 0;
  if (spellings.length === 0) poseMenu.selectedIndex = rig.menu.findIndex(isOwnClip) + 1;
  else poseMenu.value = found ?? REST_POSE;
  const { skeleton } = rig;
  const line = rig.menu[poseMenu.selectedIndex - 1];
  const motion = line ? motionOf(line, skeleton) : restMotion(skeleton);

  const isGone = spellings.length > 0 && found === undefined;
  about.replaceChildren(
    ...(isGone ? [paragraph("error", `This rig has no "${spellings[0]}", so it is shown at rest.`)] : []),
    ...(poseMenu.value.length > LONG_NAME ? [paragraph("advice", poseMenu.value)] : []),
    ...(line?.note ? [paragraph("note", line.note)] : []),
    ...state.remarks,
  );
  const samples = Math.min(FRAMING_SAMPLES, motion.frameCount);
  const corners = [];
  for (let sample = 0; sample < samples; sample++) {
    const time = (motion.duration * sample) / Math.max(1, samples - 1);
    const { low, high } = boxOfBody(rig, frameAt(skeleton, motion, time));
    corners.push(low, high);
  }
  state.motion = motion;
  state.home = cameraAround(boxAround(corners));
  state.camera = { ...state.home, yaw: state.camera.yaw, pitch: state.camera.pitch };
  state.isFollowing = false;
  const path = pathOnFloor(skeleton, motion);
  state.path = path.some(([x, , z]) => Math.hypot(x - path[0][0], z - path[0][2]) > LEAST_PATH * state.home.radius) ? path : [];
  scrubber.max = String(motion.duration);
  scrubber.disabled = playButton.disabled = motion.duration === 0;
  seek(0);
  setPlaying(state.playing !== 0);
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
    // A still pose between two clips does not stop the playing.
    if (state.motion.duration > 0) seek(((performance.now() - start) / 1000) % state.motion.duration);
    state.playing = requestAnimationFrame(step);
  };
  state.playing = isPlaying ? requestAnimationFrame(step) : 0;
}
