// The cards: their pictures, and moving between them with keys.
"use strict";

/** A card's picture, in CSS pixels. It is drawn at twice that, which smooths its edges. */
const PICTURE = { width: 150, height: 130, scale: 2 };

const cardGrid = element("cards", HTMLElement);
const cards = [...cardGrid.getElementsByTagName("article")];

/** @param {HTMLElement} card */
function nameOf(card) {
  return card.querySelector("h2")?.textContent ?? "";
}

/**
 * A card that has never been shown has only an estimated height, so the list is scrolled again once it is laid out.
 * @param {HTMLElement} card
 */
function scrollToCard(card) {
  const scroll = () => card.scrollIntoView({ block: "nearest" });
  setTabStop(cardGrid, card);
  scroll();
  requestAnimationFrame(() => requestAnimationFrame(scroll));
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
  const frame = frameAt(rig.skeleton, restMotion(rig.skeleton), 0);
  const box = boxOfBody(rig, frame);
  const [x, y, z] = box.high.map((high, axis) => high - box.low[axis]);
  const radius = 0.55 * Math.max(x, y, z) || 1;
  const camera = { ...cameraAround(box), radius, yaw: z > Math.max(x, y) ? -1.3 : 0.25, pitch: 0.1 };
  if (rig.meshes.length > 0) {
    drawMeshes(pen, rig, frame, camera, 1);
  } else {
    const view = viewMatrix(camera, width, height);
    pen.scale(scale, scale);
    drawSkeleton(pen, rig.skeleton, frame.world.map((matrix) => transformPoint(view, originOf(matrix))), -1, 1.4, true);
  }
  card.querySelector(".picture")?.replaceChildren(picture);
}
