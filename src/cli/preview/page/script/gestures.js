// Moves the camera, by mouse, touch and keys.
"use strict";

/** How near a click and a tap must be to a joint, in pixels. */
const PICK_DISTANCE = { mouse: 8, finger: 20 };
/** A press that moves further than this, in pixels, is a drag and no click. */
const CLICK_SLACK = 4;
/** How far an arrow key drags, in pixels. */
const KEY_DRAG = 12;
const RADIANS_PER_PIXEL = 0.01;
/** How much larger the view is after zooming to a joint. */
const JOINT_ZOOM = 5;

/**
 * @param {number} right In pixels.
 * @param {number} down In pixels.
 * @param {boolean} isPan Whether the scene slides, or else turns.
 */
function drag(right, down, isPan) {
  const { camera } = state;
  if (isPan) {
    const metersPerPixel = (2 * camera.radius) / Math.min(canvas.clientWidth, canvas.clientHeight);
    const [rightAxis, downAxis] = cameraAxes(camera);
    const moved = (/** @type {number} */ axis) =>
      camera.center[axis] - (right * rightAxis[axis] + down * downAxis[axis]) * metersPerPixel;
    camera.center = [moved(0), moved(1), moved(2)];
    state.isFollowing = false;
  } else {
    camera.yaw += right * RADIANS_PER_PIXEL;
    camera.pitch = clamp(camera.pitch + down * RADIANS_PER_PIXEL, -Math.PI / 2, Math.PI / 2);
  }
  draw();
}

/** @param {number} factor Above 1 to come closer. */
function zoom(factor) {
  state.camera.radius = clamp(state.camera.radius / factor, state.home.radius / 500, state.home.radius * 20);
  draw();
}

/** @param {number} joint The camera follows it until the next pan or reset. */
function zoomToJoint(joint) {
  if (joint < 0) return;
  state.isFollowing = true;
  state.camera.radius = state.home.radius / JOINT_ZOOM;
  chooseJoint(joint);
}

function resetView() {
  state.camera = { ...state.home };
  state.isFollowing = false;
  draw();
}

/**
 * @param {MouseEvent} event
 * @param {number} reach In pixels.
 * @returns {number} The joint under the pointer, or -1.
 */
function jointAt({ offsetX, offsetY }, reach) {
  const distances = state.onScreen.map(([x, y]) => Math.hypot(x - offsetX, y - offsetY));
  const nearest = distances.reduce((best, distance, joint) => (distance < distances[best] ? joint : best), 0);
  return distances[nearest] < reach ? nearest : -1;
}

/** @param {KeyboardEvent} event */
function onViewKey(event) {
  /** @type {Record<string, (() => void) | undefined>} */
  const actions = {
    ArrowLeft: () => drag(-KEY_DRAG, 0, event.shiftKey),
    ArrowRight: () => drag(KEY_DRAG, 0, event.shiftKey),
    ArrowUp: () => drag(0, -KEY_DRAG, event.shiftKey),
    ArrowDown: () => drag(0, KEY_DRAG, event.shiftKey),
    "+": () => zoom(1.25),
    "=": () => zoom(1.25),
    "-": () => zoom(0.8),
    f: () => zoomToJoint(state.joint),
    Home: resetView,
  };
  const action = actions[event.key];
  if (!action || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  action();
}

/** @type {Map<number, {x: number, y: number}>} Where each pressed pointer was last seen. */
const pointers = new Map();
/** Whether the pointers have dragged since the first one came down. */
let hasDragged = false;

/** @param {PointerEvent} event */
function onPointerDown(event) {
  hasDragged = pointers.size > 0;
  pointers.set(event.pointerId, { x: event.clientX, y: event.clientY });
  canvas.setPointerCapture(event.pointerId);
}

/**
 * One pointer orbits. Two fingers zoom by their distance, and pan by their middle.
 * @param {PointerEvent} event
 */
function onPointerMove(event) {
  const last = pointers.get(event.pointerId);
  if (!last) return;
  const now = { x: event.clientX, y: event.clientY };
  const [right, down] = [now.x - last.x, now.y - last.y];
  hasDragged ||= Math.hypot(right, down) > CLICK_SLACK;
  if (!hasDragged) return;
  pointers.set(event.pointerId, now);
  const other = [...pointers.values()].find((each) => each !== now);
  if (other) {
    const [before, after] = [last, now].map(({ x, y }) => Math.hypot(x - other.x, y - other.y) || 1);
    zoom(after / before);
    drag(right / 2, down / 2, true);
  } else {
    drag(right, down, event.shiftKey || event.buttons > 1);
  }
}

/** @param {PointerEvent} event */
function onPointerUp(event) {
  if (!pointers.delete(event.pointerId) || hasDragged || event.button !== 0) return;
  const joint = jointAt(event, event.pointerType === "touch" ? PICK_DISTANCE.finger : PICK_DISTANCE.mouse);
  if (joint < 0 || joint === state.joint) return;
  // Following the new joint would move the view away from under the pointer.
  state.isFollowing = false;
  chooseJoint(joint);
}

function listenToGestures() {
  canvas.onkeydown = onViewKey;
  canvas.oncontextmenu = (event) => event.preventDefault();
  canvas.ondblclick = (event) => zoomToJoint(jointAt(event, PICK_DISTANCE.mouse));
  canvas.onpointerdown = onPointerDown;
  canvas.onpointermove = onPointerMove;
  canvas.onpointerup = onPointerUp;
  canvas.onpointercancel = (event) => pointers.delete(event.pointerId);
  canvas.onwheel = (event) => {
    event.preventDefault();
    zoom(Math.exp(-event.deltaY / 500));
  };
}
