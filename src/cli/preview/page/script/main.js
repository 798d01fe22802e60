// Starts the page, and keeps the rig, the clip and the filter in the address.
"use strict";

/** @type {HTMLElement | null} */
let chosenCard = null;
/** Typing in the filter is one step of the history, however many letters it takes. */
let isTyping = false;

/**
 * @param {HTMLElement} card
 * @param {string | null} clip
 */
function openCard(card, clip) {
  const rig = readRig(card);
  if (!rig) return;
  chosenCard?.removeAttribute("aria-current");
  chosenCard = card;
  card.setAttribute("aria-current", "true");
  showRig(nameOf(card), rig);
  buildTree(rig.skeleton);
  showPose(clip);
}

/** @param {boolean} isKeystroke Whether the change is a letter in the filter. */
function writeAddress(isKeystroke) {
  const address = new URLSearchParams();
  if (chosenCard) {
    address.set("rig", nameOf(chosenCard));
    address.set("clip", poseMenu.value);
  }
  if (filter.value) address.set("filter", filter.value);
  const hash = `#${address}`;
  if (isKeystroke && isTyping) history.replaceState(null, "", hash);
  else if (hash !== location.hash) history.pushState(null, "", hash);
  isTyping = isKeystroke;
}

/** What the address lacks, or the page does not have, falls back to the first rig and clip. */
function readAddress() {
  const address = new URLSearchParams(location.hash.slice(1));
  isTyping = false;
  filter.value = address.get("filter") ?? "";
  applyFilter();
  const rigs = cards.filter((card) => card.querySelector("script"));
  const named = rigs.find((card) => nameOf(card) === address.get("rig"));
  const card = named ?? rigs.find((each) => !each.hidden) ?? rigs[0];
  if (!card) return;
  if (card !== chosenCard || poseMenu.value !== address.get("clip")) openCard(card, address.get("clip"));
  if (card.hidden) return;
  setTabStop(cardGrid, card);
  if (named) card.scrollIntoView({ block: "nearest" });
}

buildCounts((words) => {
  filter.value = words;
  applyFilter();
  writeAddress(false);
});
for (const card of cards) {
  card.onclick = () => {
    setTabStop(cardGrid, card);
    if (card !== chosenCard) openCard(card, null);
    writeAddress(false);
  };
}
filter.oninput = () => {
  applyFilter();
  writeAddress(true);
};
poseMenu.onchange = () => {
  showPose(poseMenu.value);
  writeAddress(false);
};
scrubber.oninput = () => {
  setPlaying(false);
  seek(scrubber.valueAsNumber);
};
playButton.onclick = () => setPlaying(state.playing === 0);
skeletonBox.onchange = draw;
element("focus", HTMLButtonElement).onclick = () => zoomToJoint(state.joint);
element("reset", HTMLButtonElement).onclick = resetView;
cardGrid.onkeydown = onCardKey;
tree.onkeydown = onTreeKey;
window.onpopstate = readAddress;
new ResizeObserver(draw).observe(canvas);
listenToGestures();
drawPicturesOnSight();
readAddress();
