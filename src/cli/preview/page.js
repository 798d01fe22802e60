// Draws the points that rigbake's runtime computed. Names only ever reach `textContent`.
"use strict";

/**
 * @typedef {object} Pose
 * @property {string} name
 * @property {number} duration In seconds.
 * @property {number[][]} frames Evenly spaced; x, y, z per point, with Y up.
 *
 * @typedef {object} Rig
 * @property {[string, number | null][]} joints Label and parent.
 * @property {[number, number, keyof typeof COLORS][]} lines
 * @property {Pose[]} poses
 */

const COLORS = { bone: "#0b62c4", link: "#8c959f", x: "#d1242f", y: "#1a7f37", z: "#8250df" };
const HIGHLIGHT = "#e16f00";

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
function element(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`the page lacks #${id}`);
  return found;
}

const filter = element("filter", HTMLInputElement);
const canvas = element("view", HTMLCanvasElement);
const tree = element("tree", HTMLElement);
const poseMenu = element("pose", HTMLSelectElement);
const playButton = element("play", HTMLButtonElement);
const scrubber = element("time", HTMLInputElement);
const cards = [...element("cards", HTMLElement).getElementsByTagName("article")];
const searchable = cards.map((card) => (card.querySelector(".text")?.textContent ?? "").toLowerCase());

const state = {
  /** @type {Rig} */
  rig: { joints: [], lines: [], poses: [] },
  /** @type {Pose} */
  pose: { name: "", duration: 0, frames: [[]] },
  time: 0,
  /** The running animation frame request, or 0. */
  playing: 0,
  yaw: 0.5,
  pitch: 0.15,
  zoom: 1,
  center: [0, 0, 0],
  radius: 1,
  highlighted: -1,
  /** @type {[number, number][]} */
  onScreen: [],
};

/** @returns {void} */
function applyFilter() {
  const words = filter.value.toLowerCase().split(/\s+/);
  cards.forEach((card, index) => {
    card.hidden = !words.every((word) => searchable[index].includes(word));
  });
  const shown = cards.filter((card) => !card.hidden).length;
  element("count", HTMLElement).textContent = `${shown} of ${cards.length} files`;
}

/**
 * @param {HTMLElement} card
 * @returns {void}
 */
function chooseCard(card) {
  const data = card.querySelector("script")?.textContent;
  if (!data) return;
  document.querySelector(".card[aria-current]")?.removeAttribute("aria-current");
  card.setAttribute("aria-current", "true");
  element("viewer", HTMLElement).hidden = false;
  element("chosen", HTMLElement).textContent = card.querySelector("h2")?.textContent ?? "";
  state.rig = JSON.parse(data);
  state.highlighted = -1;
  state.zoom = 1;
  buildTree();
  poseMenu.replaceChildren(...state.rig.poses.map((pose) => new Option(pose.name)));
  poseMenu.selectedIndex = Math.max(0, state.rig.poses.findIndex((pose) => pose.duration > 0));
  choosePose();
}

/** @returns {void} */
function buildTree() {
  const { joints } = state.rig;
  /** @type {number[][]} */
  const children = joints.map(() => []);
  /** @type {number[]} */
  const roots = [];
  joints.forEach(([, parent], joint) => {
    (parent === null ? roots : children[parent]).push(joint);
  });
  const rows = document.createDocumentFragment();
  const pending = roots.reverse().map((joint) => [joint, 0]);
  for (let next = pending.pop(); next; next = pending.pop()) {
    const [joint, depth] = next;
    const row = rows.appendChild(document.createElement("button"));
    row.textContent = joints[joint][0] || `#${joint}`;
    row.value = String(joint);
    row.style.paddingLeft = `${8 + 7 * Math.min(depth, 40)}px`;
    row.onclick = () => highlight(state.highlighted === joint ? -1 : joint);
    for (const child of children[joint].reverse()) pending.push([child, depth + 1]);
  }
  tree.replaceChildren(rows);
}

/**
 * @param {number} joint -1 for none.
 * @returns {void}
 */
function highlight(joint) {
  state.highlighted = joint;
  tree.querySelector("[aria-pressed]")?.removeAttribute("aria-pressed");
  const row = tree.querySelector(`[value="${joint}"]`);
  row?.setAttribute("aria-pressed", "true");
  row?.scrollIntoView({ block: "nearest" });
  draw();
}

/**
 * Shows the pose that the menu names, framed so that all of its motion stays in view.
 * @returns {void}
 */
function choosePose() {
  setPlaying(false);
  state.pose = state.rig.poses[poseMenu.selectedIndex];
  const low = [Infinity, Infinity, Infinity];
  const high = [-Infinity, -Infinity, -Infinity];
  for (const frame of state.pose.frames) {
    frame.forEach((value, index) => {
      low[index % 3] = Math.min(low[index % 3], value);
      high[index % 3] = Math.max(high[index % 3], value);
    });
  }
  state.center = low.map((value, axis) => (value + high[axis]) / 2);
  state.radius = Math.hypot(...low.map((value, axis) => high[axis] - value)) / 2 || 1;
  scrubber.max = String(state.pose.duration);
  scrubber.disabled = playButton.disabled = state.pose.duration === 0;
  seek(0);
}

/**
 * @param {number} time
 * @returns {void}
 */
function seek(time) {
  const { duration, frames } = state.pose;
  state.time = time;
  scrubber.value = String(time);
  const rate = Math.round((frames.length - 1) / duration);
  const clock = `${time.toFixed(2)} / ${duration.toFixed(2)} s, ${rate} frames/s`;
  element("clock", HTMLElement).textContent = duration > 0 ? clock : "";
  draw();
}

/**
 * @param {boolean} isPlaying
 * @returns {void}
 */
function setPlaying(isPlaying) {
  cancelAnimationFrame(state.playing);
  playButton.textContent = isPlaying ? "Pause" : "Play";
  const start = performance.now() - state.time * 1000;
  const step = () => {
    seek(((performance.now() - start) / 1000) % state.pose.duration);
    state.playing = requestAnimationFrame(step);
  };
  state.playing = isPlaying ? requestAnimationFrame(step) : 0;
}

/**
 * The points at the current time, in CSS pixels.
 * @returns {[number, number][]}
 */
function project() {
  const { duration, frames } = state.pose;
  const position = duration > 0 ? Math.min(state.time / duration, 1) * (frames.length - 1) : 0;
  const from = frames[Math.floor(position)];
  const to = frames[Math.ceil(position)];
  const scale = (0.48 * state.zoom * Math.min(canvas.clientWidth, canvas.clientHeight)) / state.radius;
  return Array.from({ length: from.length / 3 }, (_, point) => {
    const [x, y, z] = state.center.map((middle, axis) => {
      const index = 3 * point + axis;
      return from[index] + (to[index] - from[index]) * (position % 1) - middle;
    });
    const across = x * Math.cos(state.yaw) + z * Math.sin(state.yaw);
    const depth = z * Math.cos(state.yaw) - x * Math.sin(state.yaw);
    const up = y * Math.cos(state.pitch) - depth * Math.sin(state.pitch);
    return [canvas.clientWidth / 2 + across * scale, canvas.clientHeight / 2 - up * scale];
  });
}

/** @returns {void} */
function draw() {
  const pen = canvas.getContext("2d");
  if (!pen) return;
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.lineCap = "round";
  const points = project();
  state.onScreen = points;
  /** @type {boolean[]} */
  const isLit = [];
  state.rig.joints.forEach(([, parent], joint) => {
    isLit.push(joint === state.highlighted || (parent !== null && isLit[parent]));
  });
  for (const [from, to, kind] of state.rig.lines) {
    pen.strokeStyle = isLit[from] && isLit[to] ? HIGHLIGHT : COLORS[kind];
    pen.lineWidth = kind === "link" ? 1 : 2.5;
    pen.beginPath();
    pen.moveTo(...points[from]);
    pen.lineTo(...points[to]);
    pen.stroke();
  }
  isLit.forEach((lit, joint) => {
    pen.fillStyle = lit ? HIGHLIGHT : "#09386e";
    pen.beginPath();
    pen.arc(...points[joint], joint === state.highlighted ? 6 : 2.5, 0, 2 * Math.PI);
    pen.fill();
  });
  if (state.highlighted >= 0) {
    const [x, y] = points[state.highlighted];
    pen.font = "bold 13px sans-serif";
    pen.fillStyle = "#24292f";
    pen.fillText(state.rig.joints[state.highlighted][0], x + 10, y - 8);
  }
}

/**
 * @param {number} right In pixels.
 * @param {number} down In pixels.
 * @returns {void}
 */
function orbit(right, down) {
  state.yaw += right / 100;
  state.pitch = Math.max(-Math.PI / 2, Math.min(Math.PI / 2, state.pitch + down / 100));
  draw();
}

canvas.addEventListener("pointerdown", (event) => {
  const distances = state.onScreen
    .slice(0, state.rig.joints.length)
    .map(([x, y]) => Math.hypot(x - event.offsetX, y - event.offsetY));
  const nearest = distances.reduce((best, distance, joint) => (distance < distances[best] ? joint : best), 0);
  if (distances[nearest] < 8) highlight(nearest);
});
canvas.addEventListener("pointermove", (event) => {
  if (event.buttons) orbit(event.movementX, event.movementY);
});
canvas.addEventListener("keydown", (event) => {
  /** @type {Record<string, [number, number] | undefined>} */
  const moves = { ArrowLeft: [-10, 0], ArrowRight: [10, 0], ArrowUp: [0, -10], ArrowDown: [0, 10] };
  const move = moves[event.key];
  if (move) orbit(...move);
});
canvas.addEventListener("wheel", (event) => {
  event.preventDefault();
  state.zoom = Math.max(0.2, Math.min(200, state.zoom * Math.exp(-event.deltaY / 500)));
  draw();
});
for (const card of cards) {
  card.onclick = () => chooseCard(card);
  card.onkeydown = (event) => {
    if (event.key === "Enter") chooseCard(card);
  };
}
filter.oninput = applyFilter;
poseMenu.onchange = choosePose;
playButton.onclick = () => setPlaying(state.playing === 0);
scrubber.oninput = () => {
  setPlaying(false);
  seek(scrubber.valueAsNumber);
};
window.onresize = draw;

applyFilter();
const firstRig = cards.find((card) => card.querySelector("script"));
if (firstRig) chooseCard(firstRig);
