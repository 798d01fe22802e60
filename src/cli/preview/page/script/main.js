// Starts the page.
"use strict";

/** @param {HTMLElement} card */
function chooseCard(card) {
  setTabStop(cardGrid, card);
  setAsked(nameOf(card));
  if (card !== chosenCard) openCard(card, []);
  writeAddress(null);
}

buildCounts(() => {
  applyFilter();
  writeAddress(null);
});
cards.forEach((card) => (card.onclick = () => chooseCard(card)));
filter.oninput = () => {
  applyFilter();
  writeAddress("filter");
};
filter.addEventListener("keydown", (event) => {
  if (event.key === "Enter") cards.find((card) => !card.hidden)?.click();
});
element("back", HTMLButtonElement).onclick = () => {
  setPlaying(false);
  setAsked(null);
  writeAddress(null);
  if (chosenCard) scrollToCard(chosenCard);
};
poseMenu.onchange = () => {
  setAsked(chosenCard && nameOf(chosenCard));
  showPose([poseMenu.value]);
  writeAddress("clip");
};
jointSearch.oninput = searchTree;
jointSearch.addEventListener("keydown", (event) => {
  if (event.key === "Enter") chooseJoint(shownRows()[0]?.joint ?? -1);
});
scrubber.oninput = () => {
  setPlaying(false);
  seek(scrubber.valueAsNumber);
};
playButton.onclick = () => setPlaying(state.playing === 0);
skeletonBox.onchange = partsBox.onchange = draw;
element("focus", HTMLButtonElement).onclick = () => zoomToJoint(state.joint);
element("reset", HTMLButtonElement).onclick = resetView;
cardGrid.onkeydown = onCardKey;
tree.onkeydown = onTreeKey;
history.scrollRestoration = "manual";
window.onpopstate = readAddress;
new ResizeObserver(draw).observe(canvas);
listenToGestures();
drawPicturesOnSight();
readAddress();
