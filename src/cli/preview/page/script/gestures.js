// Moves the camera, by mouse, touch and keys.
"use strict";

/** How near a click must be to a joint, in pixels. */
const PICK_DISTANCE = 8;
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
 * @returns {number} The joint under the pointer, or -1.
 */
function jointAt({ offsetX, offsetY }) {
  const distances = state.onScreen.map(([x, y]) => Math.hypot(x - offsetX, y - offsetY));
  const nearest = distances.reduce((best, distance, joint) => (distance < distances[best] ? joint : best), 0);
  return distances[nearest] < PICK_DISTANCE ? nearest : -1;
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

function listenToGestures() {
  canvas.onkeydown = onViewKey;
  canvas.oncontextmenu = (event) => event.preventDefault();
  canvas.ondblclick = (event) => zoomToJoint(jointAt(event));
  canvas.onpointerdown = (event) => {
    const joint = jointAt(event);
    // While following, choosing would move the view away from under the pointer.
    if (joint >= 0 && event.button === 0 && !state.isFollowing) chooseJoint(joint);
    canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointermove = (event) => {
    if (event.buttons) drag(event.movementX, event.movementY, event.shiftKey || event.buttons > 1);
  };
  canvas.onwheel = (event) => {
    event.preventDefault();
    zoom(Math.exp(-event.deltaY / 500));
  };
}
