// Draws shaded, textured triangles into pixels.
//
// This is plain arithmetic and not WebGL, so that the page also works on a machine or remote
// desktop without a GPU. Each triangle visits the pixels of its bounding box. A pixel is inside if
// its three barycentric weights are not negative, and those weights then blend the corners' depth,
// light and texture coordinates. The camera is orthographic, so that blend is exact.
// Blended triangles are drawn last, from the back to the front, and hide nothing.
"use strict";

const AMBIENT_LIGHT = 0.35;
/** Towards the lamp, in the view's axes: up and left of the viewer. */
const LAMP = [-0.3, -0.42, 0.856];

/** @typedef {{image: ImageData, depths: Float32Array}} Target */
/** @typedef {{vertices: Float32Array, indices: ArrayLike<number>, paint: Paint, isMirrored: boolean}} Surface */

const scratchCanvas = document.createElement("canvas");

/**
 * Draws a rig's meshes over the whole of a canvas.
 * @param {CanvasRenderingContext2D} pen Must have no transform.
 * @param {Rig} rig
 * @param {Frame} frame
 * @param {Camera} camera
 * @param {number} resolution Pixels drawn for each pixel of the canvas, along a side.
 */
function drawMeshes(pen, rig, frame, camera, resolution) {
  const width = Math.ceil(pen.canvas.width * resolution);
  const height = Math.ceil(pen.canvas.height * resolution);
  const target = { image: new ImageData(width, height), depths: new Float32Array(width * height).fill(-Infinity) };
  const view = viewMatrix(camera, width, height);
  const blended = [];
  for (const mesh of rig.meshes) {
    const vertices = projectAndLight(skin(mesh, rig.skeleton, frame), view, camera);
    for (const { material, indices } of mesh.parts) {
      const surface = { vertices, indices, paint: paintOf(rig, mesh, material), isMirrored: mesh.isMirrored };
      const depthOf = (/** @type {number} */ corner) => vertices[4 * indices[corner] + 2];
      for (let corner = 0; corner + 2 < indices.length; corner += 3) {
        if (surface.paint.material.alphaMode !== "blend") drawTriangle(target, surface, corner);
        else blended.push({ surface, corner, depth: depthOf(corner) + depthOf(corner + 1) + depthOf(corner + 2) });
      }
    }
  }
  blended.sort((a, b) => a.depth - b.depth);
  for (const { surface, corner } of blended) drawTriangle(target, surface, corner);
  penOf(Object.assign(scratchCanvas, { width, height })).putImageData(target.image, 0, 0);
  pen.drawImage(scratchCanvas, 0, 0, pen.canvas.width, pen.canvas.height);
}

/**
 * @param {Skinned} skinned
 * @param {Matrix} view
 * @param {Camera} camera
 * @returns {Float32Array} For each vertex: x, y, depth and light.
 */
function projectAndLight({ positions: p, normals: n }, view, camera) {
  const [right, down, front] = cameraAxes(camera);
  const lamp = [0, 1, 2].map((axis) => LAMP[0] * right[axis] + LAMP[1] * down[axis] + LAMP[2] * front[axis]);
  const vertices = new Float32Array((p.length / 3) * 4);
  for (let at = 0, out = 0; at < p.length; at += 3, out += 4) {
    for (let row = 0; row < 3; row++) {
      vertices[out + row] = view[row] * p[at] + view[row + 3] * p[at + 1] + view[row + 6] * p[at + 2] + view[row + 9];
    }
    const length = Math.sqrt(n[at] ** 2 + n[at + 1] ** 2 + n[at + 2] ** 2) || 1;
    // Both sides of a triangle are lit alike.
    const facing = Math.abs(n[at] * lamp[0] + n[at + 1] * lamp[1] + n[at + 2] * lamp[2]) / length;
    vertices[out + 3] = AMBIENT_LIGHT + (1 - AMBIENT_LIGHT) * facing;
  }
  return vertices;
}

/** One of each serves all pixels, which spares the garbage collector. */
const spot = { a: 0, b: 0, c: 0, wa: 0.5, wb: 0.5, wc: 0.5 };
const spotColor = new Float32Array(3);

/**
 * @param {Target} target
 * @param {Surface} surface
 * @param {number} corner The position of the triangle's first index.
 */
function drawTriangle({ image: { width, height, data }, depths }, { vertices, indices, paint, isMirrored }, corner) {
  const a = (spot.a = indices[corner]);
  const b = (spot.b = indices[corner + 1]);
  const c = (spot.c = indices[corner + 2]);
  const ax = vertices[4 * a];
  const ay = vertices[4 * a + 1];
  // The other corners, from the first.
  const bx = vertices[4 * b] - ax;
  const by = vertices[4 * b + 1] - ay;
  const cx = vertices[4 * c] - ax;
  const cy = vertices[4 * c + 1] - ay;
  const area = bx * cy - by * cx;
  if (area === 0 || !Number.isFinite(area)) return;
  // Y points down, so a front face has a negative area.
  if (!paint.material.isDoubleSided && area > 0 !== isMirrored) return;
  const left = Math.max(0, Math.ceil(ax + Math.min(0, bx, cx)));
  const right = Math.min(width - 1, ax + Math.max(0, bx, cx));
  const bottom = Math.min(height - 1, ay + Math.max(0, by, cy));
  for (let y = Math.max(0, Math.ceil(ay + Math.min(0, by, cy))); y <= bottom; y++) {
    for (let x = left; x <= right; x++) {
      spot.wb = ((x - ax) * cy - (y - ay) * cx) / area;
      spot.wc = ((y - ay) * bx - (x - ax) * by) / area;
      spot.wa = 1 - spot.wb - spot.wc;
      if (spot.wa < -1e-6 || spot.wb < -1e-6 || spot.wc < -1e-6) continue;
      const pixel = y * width + x;
      const depth = blendAt(vertices, 4, 2, spot);
      if (depth <= depths[pixel]) continue;
      const opacity = opacityAt(paint, spot);
      if (opacity === 0) continue;
      if (opacity === 1) depths[pixel] = depth;
      colorAt(paint, spot, blendAt(vertices, 4, 3, spot), spotColor);
      layOver(data, 4 * pixel, spotColor, opacity);
    }
  }
}

/**
 * Porter and Duff's "over", for colours that are not premultiplied.
 * @param {Uint8ClampedArray} data
 * @param {number} at Where the pixel starts.
 * @param {Float32Array} color
 * @param {number} opacity
 */
function layOver(data, at, color, opacity) {
  const below = (data[at + 3] / 255) * (1 - opacity);
  const both = opacity + below;
  for (let rgb = 0; rgb < 3; rgb++) data[at + rgb] = (Math.min(255, color[rgb]) * opacity + data[at + rgb] * below) / both;
  data[at + 3] = 255 * both;
}
