// Reads the items that rigbake wrote into the page. Arrays of numbers are little-endian, in base64.
"use strict";

/**
 * @typedef {object} Skeleton
 * @property {string[]} names
 * @property {number[]} parents -1 for a root. A parent comes before its children.
 * @property {Uint8Array} helpers 1 for a node that is no part of the body.
 * @property {Matrix} upright From the rig's space to the scene, which is in metres with Y up.
 * @property {Float32Array} rest The rest pose's channels; see motion.js.
 *
 * @typedef {object} Material
 * @property {Point} color
 * @property {number | null} image An item that holds a data URL.
 * @property {[number, number]} wrap Along u and v: 0 repeats, 1 mirrors and 2 clamps.
 *
 * @typedef {{group: string, name: string, motion: number}} MenuLine
 *
 * @typedef {object} Rig
 * @property {Skeleton} skeleton
 * @property {MenuLine[]} menu
 * @property {Mesh[]} meshes
 * @property {Material[]} materials
 * @property {(ImageData | null)[]} images One for each material, once `loadImages` is done.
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

/**
 * @param {HTMLElement} card
 * @returns {Rig | null} Null if the file has no rig in the page.
 */
function readRig(card) {
  const text = card.querySelector("script")?.text;
  if (!text) return null;
  const { skeleton, menu, meshes, materials } = JSON.parse(text);
  const { names, parents, helpers, upright, rest } = readItem(skeleton);
  return {
    skeleton: {
      names,
      parents,
      helpers: new Uint8Array(unpack(helpers)),
      upright: affine(upright, 0),
      rest: readMotion(rest, identityChannels(names.length)).constants,
    },
    menu,
    meshes: meshes === null ? [] : readItem(meshes).map(readMesh),
    materials,
    images: [],
  };
}

/** Decoded images take megabytes each, so only the latest are kept. */
const MOST_CACHED_IMAGES = 24;
/** @type {Map<number, Promise<ImageData | null>>} */
const imageCache = new Map();

/** @param {Rig} rig */
async function loadImages(rig) {
  const pending = rig.materials.map(({ image }) => {
    if (image === null) return null;
    const pixels = imageCache.get(image) ?? decodeImage(readItem(image));
    imageCache.set(image, pixels);
    const [oldest] = imageCache.keys();
    if (imageCache.size > MOST_CACHED_IMAGES) imageCache.delete(oldest);
    return pixels;
  });
  rig.images = await Promise.all(pending);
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
