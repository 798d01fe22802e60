// Points and affine matrices.
"use strict";

/**
 * @typedef {[number, number, number]} Point
 * @typedef {number[]} Matrix Twelve numbers: the X, Y and Z axes, then the origin.
 * @typedef {{low: Point, high: Point}} Box
 */

/**
 * @param {ArrayLike<number>} numbers Those of 4×4 matrices, column by column.
 * @param {number} start
 * @returns {Matrix}
 */
function affine(numbers, start) {
  return [0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14].map((index) => numbers[start + index]);
}

/**
 * @param {Matrix} a
 * @param {Matrix} b
 * @returns {Matrix} The matrix that applies `b`, then `a`.
 */
function multiply(a, b) {
  const product = [];
  for (let column = 0; column < 12; column += 3) {
    for (let row = 0; row < 3; row++) {
      const turned = a[row] * b[column] + a[row + 3] * b[column + 1] + a[row + 6] * b[column + 2];
      product.push(column === 9 ? turned + a[row + 9] : turned);
    }
  }
  return product;
}

/**
 * @param {Matrix} m
 * @param {Point} point
 * @returns {Point}
 */
function transformPoint(m, [x, y, z]) {
  return [
    m[0] * x + m[3] * y + m[6] * z + m[9],
    m[1] * x + m[4] * y + m[7] * z + m[10],
    m[2] * x + m[5] * y + m[8] * z + m[11],
  ];
}

/**
 * @param {Matrix} matrix
 * @returns {Point}
 */
function originOf(matrix) {
  return [matrix[9], matrix[10], matrix[11]];
}

/**
 * The box around the finite points.
 * @param {ArrayLike<number>[]} lists Each has x, y and z for any number of points.
 * @returns {Box}
 */
function boxAround(lists) {
  /** @type {Box} */
  const box = { low: [Infinity, Infinity, Infinity], high: [-Infinity, -Infinity, -Infinity] };
  for (const list of lists) {
    for (let index = 0; index < list.length; index++) {
      if (!Number.isFinite(list[index])) continue;
      box.low[index % 3] = Math.min(box.low[index % 3], list[index]);
      box.high[index % 3] = Math.max(box.high[index % 3], list[index]);
    }
  }
  return box.low.every(Number.isFinite) ? box : { low: [0, 0, 0], high: [0, 0, 0] };
}

/**
 * @param {number} value
 * @param {number} low
 * @param {number} high
 */
function clamp(value, low, high) {
  return Math.max(low, Math.min(high, value));
}
