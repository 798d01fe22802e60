// Turns the frames that motion.rs packed into a matrix for each joint.
//
// A joint has 16 channels: a translation, a quaternion and a 3×3 stretch. Between two frames each
// channel is blended linearly, and the quaternion is normalised.
"use strict";

const CHANNELS = 16;
const IDENTITY_CHANNELS = [0, 0, 0, 0, 0, 0, 1, 1, 0, 0, 0, 1, 0, 0, 0, 1];
const CONSTANT = 1;
const KEYED = 2;
const MOST_PATH_POINTS = 120;

/**
 * @typedef {object} Motion
 * @property {number} duration In seconds.
 * @property {number} frameCount The frames are evenly spaced.
 * @property {Float32Array} constants Every channel; those with a track are overwritten.
 * @property {{channel: number, low: number, step: number, keys: Uint16Array}[]} tracks
 * @property {{driven: number[], changes: Float32Array}} [weights] Frame by frame, each driven morph weight less its default.
 *
 * @typedef {object} Frame A motion at one time.
 * @property {Matrix[]} world For each joint, from its space to the scene.
 * @property {Map<number, number>} weights How far morph weights are from their defaults.
 */

/** @param {number} jointCount */
function identityChannels(jointCount) {
  return new Float32Array(jointCount * CHANNELS).map((_, at) => IDENTITY_CHANNELS[at % CHANNELS]);
}

/**
 * @param {Skeleton} skeleton
 * @returns {Motion}
 */
function restMotion(skeleton) {
  return { duration: 0, frameCount: 1, constants: skeleton.rest, tracks: [] };
}

/**
 * @param {{duration: number, frameCount: number, kinds: string, values: string, keys: string}} item
 * @param {Float32Array} base The channels that the item leaves unchanged.
 * @returns {Motion}
 */
function readMotion(item, base) {
  const { duration, frameCount } = item;
  const values = new Float32Array(unpack(item.values));
  const allKeys = new Uint16Array(unpack(item.keys));
  /** @type {Motion} */
  const motion = { duration, frameCount, constants: base.slice(), tracks: [] };
  let next = 0;
  new Uint8Array(unpack(item.kinds)).forEach((kind, channel) => {
    if (kind === CONSTANT) motion.constants[channel] = values[next++];
    if (kind === KEYED) {
      const start = motion.tracks.length * frameCount;
      const keys = allKeys.subarray(start, start + frameCount);
      motion.tracks.push({ channel, low: values[next++], step: values[next++], keys });
    }
  });
  return motion;
}

/**
 * @param {MenuLine} line
 * @param {Skeleton} skeleton
 * @returns {Motion}
 */
function motionOf(line, skeleton) {
  const motion = readMotion(readItem(line.motion), (line.copied ? readSkeleton(line.copied[0]) : skeleton).rest);
  const factorOf = (/** @type {number} */ channel) => (line.copied && isTranslation(channel) ? line.copied[1] : 1);
  motion.constants = motion.constants.map((value, channel) => value * factorOf(channel));
  for (const track of motion.tracks) {
    track.low *= factorOf(track.channel);
    track.step *= factorOf(track.channel);
  }
  if (line.weights !== undefined) {
    const { driven, changes } = readItem(line.weights);
    motion.weights = { driven, changes: dequantize(changes) };
  }
  return motion;
}

/** @param {number} channel */
function isTranslation(channel) {
  return channel % CHANNELS < 3;
}

/**
 * @param {Skeleton} skeleton
 * @param {Motion} motion
 * @param {number} time In seconds.
 * @returns {Frame}
 */
function frameAt(skeleton, motion, time) {
  const progress = motion.duration > 0 ? clamp(time / motion.duration, 0, 1) : 0;
  return { world: worldMatrices(skeleton, motion, progress), weights: morphWeights(motion, progress) };
}

/**
 * @param {Motion} motion
 * @param {number} progress From 0 to 1.
 * @returns {Map<number, number>}
 */
function morphWeights({ weights }, progress) {
  if (!weights) return new Map();
  const { driven, changes } = weights;
  const frame = progress * (changes.length / driven.length - 1);
  const [before, after] = [Math.floor(frame), Math.ceil(frame)].map((each) => changes.subarray(each * driven.length));
  return new Map(driven.map((weight, at) => [weight, before[at] + (after[at] - before[at]) * (frame % 1)]));
}

/**
 * The way of a humanoid's hips, or else of the first joint that travels, at height 0.
 * @param {Skeleton} skeleton
 * @param {Motion} motion
 * @returns {Point[]}
 */
function pathOnFloor(skeleton, motion) {
  const travelling = motion.tracks.find(({ channel }) => isTranslation(channel));
  if (!travelling) return [];
  const joint = new Map(skeleton.parts).get("hips") ?? Math.floor(travelling.channel / CHANNELS);
  const count = Math.min(motion.frameCount, MOST_PATH_POINTS);
  return Array.from({ length: count }, (_, point) => {
    const [x, , z] = originOf(worldMatrices(skeleton, motion, point / (count - 1))[joint]);
    return [x, 0, z];
  });
}

/**
 * @param {Skeleton} skeleton
 * @param {Motion} motion
 * @param {number} progress From 0 to 1.
 * @returns {Matrix[]}
 */
function worldMatrices(skeleton, motion, progress) {
  const frame = progress * (motion.frameCount - 1);
  const channels = motion.constants.slice();
  for (const { channel, low, step, keys } of motion.tracks) {
    const from = keys[Math.floor(frame)];
    channels[channel] = low + step * (from + (keys[Math.ceil(frame)] - from) * (frame % 1));
  }
  /** @type {Matrix[]} */
  const world = [];
  skeleton.parents.forEach((parent, joint) => {
    const local = localMatrix(channels.subarray(joint * CHANNELS, (joint + 1) * CHANNELS));
    world.push(multiply(parent < 0 ? skeleton.upright : world[parent], local));
  });
  return world;
}

/**
 * @param {Float32Array} channels Of one joint.
 * @returns {Matrix}
 */
function localMatrix([tx, ty, tz, x, y, z, w, ...stretch]) {
  const s = 2 / (x * x + y * y + z * z + w * w || 1);
  const rigid = [
    1 - s * (y * y + z * z), s * (x * y + z * w), s * (x * z - y * w),
    s * (x * y - z * w), 1 - s * (x * x + z * z), s * (y * z + x * w),
    s * (x * z + y * w), s * (y * z - x * w), 1 - s * (x * x + y * y),
    tx, ty, tz,
  ];
  return multiply(rigid, [...stretch, 0, 0, 0]);
}
