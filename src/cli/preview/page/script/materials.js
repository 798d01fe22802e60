// Loads the materials that materials.rs wrote, and finds their colour at a point of a triangle.
//
// Colours are multiplied as they are stored, in sRGB. That is near enough to an engine's result.
"use strict";

/**
 * @typedef {object} Layer An image of a material.
 * @property {number} image An item that holds a data URL.
 * @property {[number, number]} wrap Along u and v: 0 repeats, 1 mirrors and 2 clamps.
 * @property {number} uvSet
 * @property {number[]} transform Of the coordinates: the u axis, the v axis and the origin.
 *
 * @typedef {object} Material
 * @property {Point} color
 * @property {number} opacity
 * @property {"opaque" | "mask" | "blend"} alphaMode
 * @property {number} cutoff
 * @property {Point} emissive
 * @property {boolean} isUnlit
 * @property {boolean} isDoubleSided
 * @property {(Layer | null)[]} layers Those of colour, opacity and glow.
 *
 * @typedef {{layer: Layer, image: ImageData, uvs: Float32Array}} Sampler
 * @typedef {{a: number, b: number, c: number, wa: number, wb: number, wc: number}} Spot
 *   A point of a triangle: three vertices, and the weight of each.
 *
 * @typedef {object} Paint A material on one mesh.
 * @property {Material} material
 * @property {number[]} tint
 * @property {Uint8Array | null} colors
 * @property {(Sampler | null)[]} samplers One for each layer.
 */

/** @type {Material} */
const PLAIN_MATERIAL = {
  color: [0.75, 0.75, 0.75],
  opacity: 1,
  alphaMode: "opaque",
  cutoff: 0,
  emissive: [0, 0, 0],
  isUnlit: false,
  isDoubleSided: true,
  layers: [null, null, null],
};
const MIRROR = 1;
const CLAMP = 2;

/** Decoded images take megabytes each, so only the latest are kept. */
const MOST_CACHED_IMAGES = 24;
/** @type {Map<number, Promise<ImageData | null>>} */
const imageCache = new Map();

/** @param {Rig} rig */
async function loadImages(rig) {
  const items = new Set(rig.materials.flatMap(({ layers }) => layers.flatMap((layer) => layer?.image ?? [])));
  const pending = [...items].map(async (item) => {
    const pixels = imageCache.get(item) ?? decodeImage(readItem(item));
    imageCache.set(item, pixels);
    const [oldest] = imageCache.keys();
    if (imageCache.size > MOST_CACHED_IMAGES) imageCache.delete(oldest);
    rig.images.set(item, await pixels);
  });
  await Promise.all(pending);
}

/**
 * @param {string} url
 * @returns {Promise<ImageData | null>}
 */
function decodeImage(url) {
  return new Promise((resolve) => {
    const image = new Image();
    image.onerror = () => resolve(null);
    image.onload = () => {
      const { width, height } = image;
      const pen = penOf(Object.assign(document.createElement("canvas"), { width, height }));
      pen.drawImage(image, 0, 0);
      resolve(pen.getImageData(0, 0, width, height));
    };
    image.src = url;
  });
}

/**
 * @param {Rig} rig
 * @param {Mesh} mesh
 * @param {number | null} index Of the material.
 * @returns {Paint}
 */
function paintOf(rig, mesh, index) {
  const material = rig.materials[index ?? -1] ?? PLAIN_MATERIAL;
  const samplers = material.layers.map((layer) => {
    const image = layer && rig.images.get(layer.image);
    const uvs = layer && mesh.uvSets[layer.uvSet];
    return layer && image && uvs ? { layer, image, uvs } : null;
  });
  // On a surface of one colour, black would hide the shape and white would vanish on the page.
  const isPlain = !samplers[0] && !mesh.colors;
  const tint = material.color.map((value) => (isPlain ? 0.15 + 0.75 * value : value));
  return { material, tint, colors: mesh.colors, samplers };
}

/**
 * @param {Paint} paint
 * @param {Spot} spot
 * @returns {number} From 0, for a hole, to 1.
 */
function opacityAt({ material, colors, samplers: [, mask] }, spot) {
  if (material.alphaMode === "opaque") return 1;
  let opacity = material.opacity;
  if (colors) opacity *= blendAt(colors, 4, 3, spot) / 255;
  if (mask) opacity *= mask.image.data[texelAt(mask, spot)] / 255;
  return material.alphaMode === "mask" ? Number(opacity >= material.cutoff) : opacity;
}

/**
 * @param {Paint} paint
 * @param {Spot} spot
 * @param {number} light
 * @param {Float32Array} color Gets red, green and blue, from 0 to 255.
 */
function colorAt({ material, tint, colors, samplers }, spot, light, color) {
  const base = samplers[0];
  const glow = samplers[2];
  const baseTexel = base ? texelAt(base, spot) : 0;
  const glowTexel = glow ? texelAt(glow, spot) : 0;
  for (let rgb = 0; rgb < 3; rgb++) {
    let value = tint[rgb] * (base ? base.image.data[baseTexel + rgb] : 255);
    if (colors) value *= blendAt(colors, 4, rgb, spot) / 255;
    if (!material.isUnlit) value = value * light + material.emissive[rgb] * (glow ? glow.image.data[glowTexel + rgb] : 255);
    color[rgb] = value;
  }
}

/**
 * @param {ArrayLike<number>} values
 * @param {number} width How many each vertex has.
 * @param {number} offset Which of those is meant.
 * @param {Spot} spot
 */
function blendAt(values, width, offset, { a, b, c, wa, wb, wc }) {
  return wa * values[width * a + offset] + wb * values[width * b + offset] + wc * values[width * c + offset];
}

/**
 * @param {Sampler} sampler
 * @param {Spot} spot
 * @returns {number} Where the texel's four bytes start.
 */
function texelAt({ layer: { transform: m, wrap }, image: { width, height }, uvs }, spot) {
  const u = blendAt(uvs, 2, 0, spot);
  const v = blendAt(uvs, 2, 1, spot);
  const row = wrapped(m[1] * u + m[3] * v + m[5], height, wrap[1]);
  return 4 * (row * width + wrapped(m[0] * u + m[2] * v + m[4], width, wrap[0]));
}

/**
 * @param {number} coordinate 0 to 1 spans the image.
 * @param {number} size In texels.
 * @param {number} wrap
 */
function wrapped(coordinate, size, wrap) {
  const tile = wrap === CLAMP ? 0 : Math.floor(coordinate);
  const within = wrap === MIRROR && tile % 2 !== 0 ? 1 - (coordinate - tile) : coordinate - tile;
  return clamp(Math.floor(within * size), 0, size - 1);
}
