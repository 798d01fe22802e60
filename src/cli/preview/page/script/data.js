// Reads the items that rigbake wrote into the page. Arrays of numbers are little-endian, in base64.
"use strict";

/**
 * @typedef {object} Skeleton
 * @property {string[]} names
 * @property {number[]} parents -1 for a root. A parent comes before its children.
 * @property {[string, number][]} parts Each part of a humanoid, with its joint.
 * @property {Uint8Array} helpers 1 for a node that is no part of the body.
 * @property {Matrix} upright From the rig's space to the scene, which is in metres with Y up.
 * @property {Float32Array} rest The rest pose's channels; see motion.js.
 *
 * @typedef {object} MenuLine
 * @property {string} group
 * @property {string} name
 * @property {number} motion An item.
 * @property {[number, number]} [copied] If the motion is another skeleton's: that item, and the factor for translations.
 * @property {number} [weights] An item with the clip's morph weights.
 * @property {string} [note]
 *
 * @typedef {object} Rig
 * @property {Skeleton} skeleton
 * @property {string} size In words.
 * @property {MenuLine[]} menu
 * @property {Mesh[]} meshes
 * @property {Material[]} materials
 * @property {Map<number, ImageData | null>} images By their items, once `loadImages` is done.
 *
 * @typedef {{low: number[], step: number[], keys: string}} Quantized
 */

/**
 * @param {number} id
 * @returns {any}
 */
function readItem(id) {
  return JSON.parse(element(`item-${id}`, HTMLScriptElement).text);
}

/**
 * @param {string} base64
 * @returns {ArrayBuffer}
 */
function unpack(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return bytes.buffer;
}

/** @param {Quantized} vectors */
function dequantize({ low, step, keys }) {
  const values = new Float32Array(new Uint16Array(unpack(keys)));
  return values.map((key, index) => low[index % low.length] + key * step[index % low.length]);
}

/**
 * @param {number} id
 * @returns {Skeleton}
 */
function readSkeleton(id) {
  const { names, parents, parts, helpers, upright, rest } = readItem(id);
  return {
    names,
    parents,
    parts,
    helpers: new Uint8Array(unpack(helpers)),
    upright: affine(upright, 0),
    rest: readMotion(rest, identityChannels(names.length)).constants,
  };
}

/**
 * @param {HTMLElement} card
 * @returns {Rig | null} Null if the file has no rig in the page.
 */
function readRig(card) {
  const text = card.querySelector("script")?.text;
  if (!text) return null;
  const { skeleton, size, menu, meshes, materials } = JSON.parse(text);
  return {
    skeleton: readSkeleton(skeleton),
    size,
    menu,
    meshes: meshes === null ? [] : readItem(meshes).map(readMesh),
    materials,
    images: new Map(),
  };
}
