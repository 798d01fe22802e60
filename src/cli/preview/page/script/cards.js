// The cards: their counts, their filter, their pictures, and moving between them with keys.
"use strict";

/** The same words as in card.rs. */
const STATUSES = ["failed", "with warnings", "without a skeleton"];
/** A card's picture, in CSS pixels. It is drawn at twice that, which smooths its edges. */
const PICTURE = { width: 150, height: 130, scale: 2 };

const filter = element("filter", HTMLInputElement);
const cardGrid = element("cards", HTMLElement);
const cards = [...cardGrid.getElementsByTagName("article")];
const cardTexts = cards.map((card) => {
  const lines = [...card.querySelectorAll("h2, p:not(.advice)")].map((line) => line.textContent);
  return [card.dataset.status, ...lines].join("\n").toLowerCase();
});

/** @param {HTMLElement} card */
function nameOf(card) {
  return card.querySelector("h2")?.textContent ?? "";
}

/**
 * @param {HTMLElement} card
 * @param {string} status
 */
function hasStatus(card, status) {
  return card.dataset.status?.includes(status) ?? false;
}

/** @param {(words: string) => void} onClick Gets the filter that a count stands for. */
function buildCounts(onClick) {
  for (const status of ["", ...STATUSES]) {
    const count = cards.filter((card) => hasStatus(card, status)).length;
    const button = element("counts", HTMLElement).appendChild(document.createElement("button"));
    button.textContent = status ? `${count} ${status}` : `All ${count}`;
    button.value = status;
    button.disabled = count === 0;
    button.onclick = () => onClick(filter.value === status ? "" : status);
  }
}

/** A card stays if it has each status that the filter names, and its text has the other words. */
function applyFilter() {
  const query = filter.value.toLowerCase().trim().split(/\s+/).join(" ");
  const statuses = STATUSES.filter((status) => ` ${query} `.includes(` ${status} `));
  const words = statuses.reduce((rest, status) => rest.replace(` ${status} `, " "), ` ${query} `).split(" ");
  cards.forEach((card, index) => {
    const hasWords = words.every((word) => cardTexts[index].includes(word));
    card.hidden = !hasWords || !statuses.every((status) => hasStatus(card, status));
  });
  const shown = cards.filter((card) => !card.hidden);
  element("count", HTMLElement).textContent = `${shown.length} of ${cards.length} files`;
  for (const button of element("counts", HTMLElement).getElementsByTagName("button")) {
    button.setAttribute("aria-pressed", String(button.value === query));
  }
  setTabStop(cardGrid, shown.find((card) => card.hasAttribute("aria-current")) ?? shown[0]);
}

/** @param {KeyboardEvent} event */
function onCardKey(event) {
  const shown = cards.filter((card) => !card.hidden);
  const at = shown.findIndex((card) => card === event.target);
  if (at < 0 || event.altKey || event.ctrlKey || event.metaKey) return;
  const columns = getComputedStyle(cardGrid).gridTemplateColumns.split(" ").length;
  /** @type {Record<string, number | undefined>} */
  const destinations = {
    ArrowLeft: at - 1,
    ArrowRight: at + 1,
    ArrowUp: at - columns,
    ArrowDown: at + columns,
    Home: 0,
    End: shown.length - 1,
    Enter: at,
    " ": at,
  };
  const destination = destinations[event.key];
  if (destination === undefined) return;
  event.preventDefault();
  const card = shown[clamp(destination, 0, shown.length - 1)];
  setTabStop(cardGrid, card);
  card.focus();
  if (event.key === "Enter" || event.key === " ") card.click();
}

/** Pictures take no room in the file: each is drawn when its card first comes into view. */
function drawPicturesOnSight() {
  const observer = new IntersectionObserver((sightings) => {
    for (const { target, isIntersecting } of sightings) {
      if (!isIntersecting || !(target instanceof HTMLElement)) continue;
      observer.unobserve(target);
      setTimeout(() => drawPicture(target));
    }
  });
  cards.forEach((card) => observer.observe(card));
}

/**
 * The rest pose from the front, or from the side if it is longer than it is wide or tall.
 * @param {HTMLElement} card
 */
async function drawPicture(card) {
  const rig = readRig(card);
  if (!rig) return;
  await loadImages(rig);
  const { width, height, scale } = PICTURE;
  const picture = Object.assign(document.createElement("canvas"), { width: width * scale, height: height * scale });
  const pen = penOf(picture);
  const world = worldMatrices(rig.skeleton, restMotion(rig.skeleton), 0);
  const box = boxOfBody(rig, world);
  const [x, y, z] = box.high.map((high, axis) => high - box.low[axis]);
  const radius = 0.55 * Math.max(x, y, z) || 1;
  const camera = { ...cameraAround(box), radius, yaw: z > Math.max(x, y) ? -1.3 : 0.25, pitch: 0.1 };
  if (rig.meshes.length > 0) {
    drawMeshes(pen, rig, world, camera, 1);
  } else {
    const view = viewMatrix(camera, width, height);
    pen.scale(scale, scale);
    drawSkeleton(pen, rig.skeleton, world.map((matrix) => transformPoint(view, originOf(matrix))), -1, 1.4);
  }
  card.querySelector(".picture")?.replaceChildren(picture);
}
