// An orthographic camera that orbits a point of the scene.
"use strict";

/**
 * @typedef {object} Camera
 * @property {Point} center
 * @property {number} radius Half of the view's shorter side, in metres.
 * @property {number} yaw In radians.
 * @property {number} pitch In radians.
 */

/**
 * @param {Box} box
 * @returns {Camera} One that shows the whole box from any side.
 */
function cameraAround({ low, high }) {
  return {
    center: [(low[0] + high[0]) / 2, (low[1] + high[1]) / 2, (low[2] + high[2]) / 2],
    radius: 0.55 * Math.hypot(high[0] - low[0], high[1] - low[1], high[2] - low[2]) || 1,
    yaw: 0.5,
    pitch: 0.2,
  };
}

/**
 * @param {Camera} camera
 * @returns {[Point, Point, Point]} The scene's directions to the right, down and to the viewer.
 */
function cameraAxes({ yaw, pitch }) {
  const { sin, cos } = Math;
  return [
    [cos(yaw), 0, sin(yaw)],
    [-sin(yaw) * sin(pitch), -cos(pitch), cos(yaw) * sin(pitch)],
    [-sin(yaw) * cos(pitch), sin(pitch), cos(yaw) * cos(pitch)],
  ];
}

/**
 * @param {Camera} camera
 * @param {number} width In pixels.
 * @param {number} height In pixels.
 * @returns {Matrix} From the scene to pixels, with Z towards the viewer.
 */
function viewMatrix(camera, width, height) {
  const scale = Math.min(width, height) / 2 / camera.radius;
  const axes = cameraAxes(camera);
  const turn = [0, 1, 2].flatMap((column) => axes.map((axis) => axis[column] * scale));
  const [x, y, z] = transformPoint([...turn, 0, 0, 0], camera.center);
  return [...turn, width / 2 - x, height / 2 - y, -z];
}
