// Draws shaded, textured triangles into pixels.
//
// This is plain arithmetic and not WebGL, so that the page also works on a machine or remote
// desktop without a GPU. Each triangle visits the pixels of its bounding box. A pixel is inside if
// its three barycentric weights are not negative, and those weights then blend the corners' depth,
// light and texture coordinates. The camera is orthographic, so that blend is exact.
"use strict";

/** @type {Material} */
const PLAIN_MATERIAL = { color: [0.75, 0.75, 0.75], image: null, wrap: [0, 0] };
const MIRROR = 1;
const CLAMP = 2;
const AMBIENT_LIGHT = 0.35;
/** Towards the lamp, in the view's axes: up and left of the viewer. */
const LAMP = [-0.3, -0.42, 0.856];

/** @typedef {{image: ImageData, depths: Float32Array}} Target */

const scratchCanvas = document.createElement("canvas");

/**
 * Draws a rig's meshes over the whole of a canvas.
 * @param {CanvasRenderingContext2D} pen Must have no transform.
 * @param {Rig} rig
 * @param {Matrix[]} world
 * @param {Camera} camera
 * @param {number} resolution Pixels drawn for each pixel of the canvas, along a side.
 */
function drawMeshes(pen, rig, world, camera, resolution) {
  const width = Math.ceil(pen.canvas.width * resolution);
  const height = Math.ceil(pen.canvas.height * resolution);
  const target = { image: new ImageData(width, height), depths: new Float32Array(width * height).fill(-Infinity) };
  const view = viewMatrix(camera, width, height);
  for (const mesh of rig.meshes) {
    const vertices = projectAndLight(skin(mesh, rig.skeleton, world), view, camera);
    for (const part of mesh.parts) {
      const index = part.material ?? -1;
      drawPart(target, vertices, part, rig.materials[index] ?? PLAIN_MATERIAL, rig.images[index] ?? null);
    }
  }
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

/**
 * @param {Target} target
 * @param {Float32Array} vertices From `projectAndLight`.
 * @param {Mesh["parts"][number]} part
 * @param {Material} material
 * @param {ImageData | null} texture
 */
function drawPart({ image, depths }, vertices, { indices, uvs }, { color, wrap }, texture) {
  const { width, height, data } = image;
  // Without a texture, black would hide the shape and white would vanish on the page.
  const tint = texture && uvs ? color : color.map((value) => 255 * (0.15 + 0.75 * value));
  for (let corner = 0; corner + 2 < indices.length; corner += 3) {
    const a = indices[corner];
    const b = indices[corner + 1];
    const c = indices[corner + 2];
    const ax = vertices[4 * a];
    const ay = vertices[4 * a + 1];
    // The other corners, from the first.
    const bx = vertices[4 * b] - ax;
    const by = vertices[4 * b + 1] - ay;
    const cx = vertices[4 * c] - ax;
    const cy = vertices[4 * c + 1] - ay;
    const area = bx * cy - by * cx;
    if (area === 0 || !Number.isFinite(area)) continue;
    const left = Math.max(0, Math.ceil(ax + Math.min(0, bx, cx)));
    const right = Math.min(width - 1, ax + Math.max(0, bx, cx));
    const bottom = Math.min(height - 1, ay + Math.max(0, by, cy));
    for (let y = Math.max(0, Math.ceil(ay + Math.min(0, by, cy))); y <= bottom; y++) {
      for (let x = left; x <= right; x++) {
        const wb = ((x - ax) * cy - (y - ay) * cx) / area;
        const wc = ((y - ay) * bx - (x - ax) * by) / area;
        const wa = 1 - wb - wc;
        if (wa < -1e-6 || wb < -1e-6 || wc < -1e-6) continue;
        const pixel = y * width + x;
        const depth = wa * vertices[4 * a + 2] + wb * vertices[4 * b + 2] + wc * vertices[4 * c + 2];
        if (depth <= depths[pixel]) continue;
        depths[pixel] = depth;
        const light = wa * vertices[4 * a + 3] + wb * vertices[4 * b + 3] + wc * vertices[4 * c + 3];
        data[4 * pixel + 3] = 255;
        if (texture && uvs) {
          const u = wa * uvs[2 * a] + wb * uvs[2 * b] + wc * uvs[2 * c];
          const v = wa * uvs[2 * a + 1] + wb * uvs[2 * b + 1] + wc * uvs[2 * c + 1];
          const texel = texelOf(v, texture.height, wrap[1]) * texture.width + texelOf(u, texture.width, wrap[0]);
          for (let rgb = 0; rgb < 3; rgb++) data[4 * pixel + rgb] = texture.data[4 * texel + rgb] * tint[rgb] * light;
        } else {
          for (let rgb = 0; rgb < 3; rgb++) data[4 * pixel + rgb] = tint[rgb] * light;
        }
      }
    }
  }
}

/**
 * @param {number} coordinate 0 to 1 spans the image.
 * @param {number} size In texels.
 * @param {number} wrap
 */
function texelOf(coordinate, size, wrap) {
  const tile = wrap === CLAMP ? 0 : Math.floor(coordinate);
  const within = wrap === MIRROR && tile % 2 !== 0 ? 1 - (coordinate - tile) : coordinate - tile;
  return clamp(Math.floor(within * size), 0, size - 1);
}
