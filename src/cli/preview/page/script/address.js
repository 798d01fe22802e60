// Opens cards, and keeps the rig, the clip and the filter in the address.
"use strict";

/** @type {HTMLElement | null} */
let chosenCard = null;
/** @type {string | null} The rig that the user has asked for. The page may not have it. */
let askedName = null;
/** @type {string | null} A run of changes to the filter, or to the clip, is one step of the history. */
let lastChange = null;

/** @param {string | null} name On a small screen, asking for a rig hides the list. */
function setAsked(name) {
  askedName = name;
  document.body.classList.toggle("opened", name !== null);
}

/** @param {HTMLElement | null} card */
function markCard(card) {
  chosenCard?.removeAttribute("aria-current");
  chosenCard = card;
  card?.setAttribute("aria-current", "true");
}

/**
 * @param {HTMLElement} card
 * @param {string[]} clip The spellings of its name, if one is asked for.
 */
function openCard(card, clip) {
  markCard(card);
  const rig = readRig(card);
  const remarks = [...card.querySelectorAll(rig ? ".doubt" : "p")].map((line) => line.cloneNode(true));
  showRig(nameOf(card), rig, remarks);
  if (!rig) return;
  buildTree(rig.skeleton);
  showPose(clip);
}

/** @param {string | null} change What was changed, if the next such change may replace this step. */
function writeAddress(change) {
  const address = new URLSearchParams();
  if (askedName !== null) address.set("rig", askedName);
  if (askedName !== null && state.rig) address.set("clip", poseMenu.value);
  if (filter.value) address.set("filter", filter.value);
  const hash = `#${address}`.replaceAll("+", "%20");
  if (hash === location.hash) return;
  if (change !== null && change === lastChange) history.replaceState(null, "", hash);
  else history.pushState(null, "", hash);
  lastChange = change;
}

/**
 * In a link that was typed, `+` can be itself or a blank.
 * @param {string} key
 * @returns {string[]} Both readings, the literal one first. There are none if the address lacks the key.
 */
function spellingsOf(key) {
  const text = location.hash.slice(1);
  return [text.replaceAll("+", "%2B"), text].flatMap((each) => new URLSearchParams(each).get(key) ?? []);
}

/** The first rig that the filter leaves is shown only if the address names none. */
function readAddress() {
  lastChange = null;
  filter.value = spellingsOf("filter")[1] ?? "";
  applyFilter();
  const names = spellingsOf("rig");
  const rigs = cards.filter((card) => card.querySelector("script"));
  const named = names.flatMap((name) => cards.find((card) => nameOf(card) === name) ?? []).at(0);
  const card = names.length > 0 ? named : (rigs.find((each) => !each.hidden) ?? cards.find((each) => !each.hidden));
  setAsked(named ? nameOf(named) : (names.at(0) ?? null));
  if (card) {
    const clip = spellingsOf("clip");
    // On a small screen, the way back from a rig leads to its place in the list.
    const inView = named || viewer.checkVisibility() ? card : chosenCard;
    if (card !== chosenCard) openCard(card, clip);
    else showPose(clip);
    if (inView && !inView.hidden) scrollToCard(inView);
  } else if (askedName !== null) {
    markCard(null);
    showRig(askedName, null, [paragraph("error", "The page has no file of this name. It may have been renamed or removed.")]);
  } else {
    markCard(null);
    showRig("No file", null, [paragraph("advice", "No file matches the filter.")]);
  }
}
