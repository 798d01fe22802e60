// Unpacks the meshes that shapes.rs wrote, and morphs and skins them.
"use strict";

const FULL_WEIGHT = 65535;

/**
 * @typedef {object} Mesh
 * @property {Float32Array} positions
 * @property {Int8Array} normals
 * @property {Uint8Array} influenceCounts One for each vertex.
 * @property {Uint16Array} influences Pairs of a slot and its weight.
 * @property {{joint: number, meshToJoint: Matrix}[]} slots A joint of -1 is the scene.
 * @property {(Float32Array | null)[]} uvSets
 * @property {Uint8Array | null} colors Four bytes for each vertex.
 * @property {{weight: number, vertices: Uint32Array, offsets: Float32Array}[]} targets
 * @property {boolean} isMirrored
 * @property {{material: number | null, indices: ArrayLike<number>}[]} parts
 *
 * @typedef {{positions: Float32Array, normals: Float32Array}} Skinned In the scene.
 *
 * @typedef {object} MeshItem
 * @property {Quantized} positions
 * @property {string} normals
 * @property {(Quantized | null)[]} uvSets
 * @property {string} influenceCounts
 * @property {string} influences
 * @property {number[]} slotJoints
 * @property {string} meshToJoint
 * @property {boolean} hasWideIndices
 * @property {string | null} colors
 * @property {{weight: number, vertices: string, offsets: Quantized}[]} targets
 * @property {boolean} isMirrored
 * @property {{material: number | null, indices: string}[]} parts
 */

/**
 * @param {MeshItem} item
 * @returns {Mesh}
 */
function readMesh(item) {
  const matrices = new Float32Array(unpack(item.meshToJoint));
  return {
    positions: dequantize(item.positions),
    normals: new Int8Array(unpack(item.normals)),
    influenceCounts: new Uint8Array(unpack(item.influenceCounts)),
    influences: new Uint16Array(unpack(item.influences)),
    slots: item.slotJoints.map((joint, slot) => ({ joint, meshToJoint: affine(matrices, 16 * slot) })),
    uvSets: item.uvSets.map((set) => set && dequantize(set)),
    colors: item.colors === null ? null : new Uint8Array(unpack(item.colors)),
    targets: item.targets.map(({ weight, vertices, offsets }) => ({
      weight,
      vertices: new Uint32Array(unpack(vertices)),
      offsets: dequantize(offsets),
    })),
    isMirrored: item.isMirrored,
    parts: item.parts.map(({ material, indices }) => ({
      material,
      indices: item.hasWideIndices ? new Uint32Array(unpack(indices)) : new Uint16Array(unpack(indices)),
    })),
  };
}

/**
 * @param {Mesh} mesh
 * @param {Map<number, number>} weights
 * @returns {Float32Array} The positions, with the offsets of each target times its weight.
 */
function morph({ positions, targets }, weights) {
  if (weights.size === 0 || targets.length === 0) return positions;
  const morphed = positions.slice();
  for (const { weight, vertices, offsets } of targets) {
    const share = weights.get(weight);
    if (share) offsets.forEach((offset, at) => (morphed[3 * vertices[Math.floor(at / 3)] + (at % 3)] += share * offset));
  }
  return morphed;
}

/**
 * Linear blend skinning: a vertex is the weighted sum of where each of its slots would put it.
 * Normals take the same matrices, which is near enough for shading, and are not of unit length.
 * @param {Mesh} mesh
 * @param {Skeleton} skeleton
 * @param {Frame} frame
 * @returns {Skinned}
 */
function skin(mesh, skeleton, { world, weights }) {
  const palette = mesh.slots.map(({ joint, meshToJoint }) => multiply(world[joint] ?? skeleton.upright, meshToJoint));
  const p = morph(mesh, weights);
  const { normals: n, influences, influenceCounts } = mesh;
  const positions = new Float32Array(p.length);
  const normals = new Float32Array(p.length);
  let next = 0;
  for (let at = 0; at < p.length; at += 3) {
    for (let left = influenceCounts[at / 3]; left > 0; left--) {
      const m = palette[influences[next++]];
      const weight = influences[next++] / FULL_WEIGHT;
      if (!m) continue;
      for (let row = 0; row < 3; row++) {
        positions[at + row] += weight * (m[row] * p[at] + m[row + 3] * p[at + 1] + m[row + 6] * p[at + 2] + m[row + 9]);
        normals[at + row] += weight * (m[row] * n[at] + m[row + 3] * n[at + 1] + m[row + 6] * n[at + 2]);
      }
    }
  }
  return { positions, normals };
}

/**
 * The box around a posed rig's meshes, or else around its joints without the helpers.
 * @param {Rig} rig
 * @param {Frame} frame
 */
function boxOfBody({ meshes, skeleton }, frame) {
  if (meshes.length > 0) return boxAround(meshes.map((mesh) => skin(mesh, skeleton, frame).positions));
  return boxAround(frame.world.filter((_, joint) => !skeleton.helpers[joint]).map(originOf));
}
