// Helpers for the document. Names from the files only ever reach `textContent` and the canvas.
"use strict";

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
function element(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`the page lacks #${id}`);
  return found;
}

/**
 * Makes one element the only tab stop of its group.
 * @param {HTMLElement} group
 * @param {HTMLElement | undefined} member
 */
function setTabStop(group, member) {
  group.querySelector('[tabindex="0"]')?.setAttribute("tabindex", "-1");
  if (member) member.tabIndex = 0;
}

/**
 * @param {HTMLCanvasElement} canvas
 * @returns {CanvasRenderingContext2D}
 */
function penOf(canvas) {
  const pen = canvas.getContext("2d");
  if (!pen) throw new Error("this browser cannot draw");
  return pen;
}

/**
 * @param {string} className
 * @param {string} textContent
 */
function paragraph(className, textContent) {
  return Object.assign(document.createElement("p"), { className, textContent });
}
