// The filter, and the counts that enter a status into it.
"use strict";

/** The same words as in card.rs. */
const STATUSES = ["failed", "with warnings", "without a skeleton", "left out"];
/** A term is text in quotes, a status, or a word. */
const TERM = new RegExp(`"[^"]*"?|(?:${STATUSES.join("|").replaceAll(" ", "\\s+")})(?!\\S)|\\S+`, "gi");

const filter = element("filter", HTMLInputElement);
const counts = element("counts", HTMLElement);
const cardTexts = cards.map((card) => {
  const lines = [...card.querySelectorAll(".picture, h2, p")].map((line) => line.textContent);
  return lines.join("\n").toLowerCase();
});

/** @param {string} term */
function statusOf(term) {
  return STATUSES.find((status) => status === term.toLowerCase().replace(/\s+/g, " "));
}

/**
 * @param {HTMLElement} card
 * @param {string} status
 */
function hasStatus(card, status) {
  return card.dataset.status?.includes(status) ?? false;
}

/** @returns {string[]} */
function filterTerms() {
  return filter.value.match(TERM) ?? [];
}

/** @param {() => void} onChange Is called when a count has changed the filter. */
function buildCounts(onChange) {
  for (const status of ["", ...STATUSES]) {
    const count = cards.filter((card) => hasStatus(card, status)).length;
    const button = counts.appendChild(document.createElement("button"));
    button.textContent = status ? `${count} ${status}` : `All ${count}`;
    button.value = status;
    button.disabled = count === 0;
    button.onclick = () => {
      // The words stay. The status replaces any other, and a second click takes it out again.
      const words = status ? filterTerms().filter((term) => !statusOf(term)) : [];
      filter.value = [...words, button.getAttribute("aria-pressed") === "true" ? "" : status].join(" ").trim();
      onChange();
    };
  }
}

/** A card stays if it has each status that the filter names, and its text has the other terms. */
function applyFilter() {
  const terms = filterTerms();
  const statuses = terms.flatMap((term) => statusOf(term) ?? []);
  const words = terms.filter((term) => !statusOf(term)).map((term) => term.toLowerCase().replace(/^"|"$/g, ""));
  cards.forEach((card, index) => {
    const hasWords = words.every((word) => cardTexts[index].includes(word));
    card.hidden = !hasWords || !statuses.every((status) => hasStatus(card, status));
  });
  const shown = cards.filter((card) => !card.hidden);
  element("count", HTMLElement).textContent = `${shown.length} of ${cards.length} files`;
  for (const button of counts.getElementsByTagName("button")) {
    button.setAttribute("aria-pressed", String(button.value ? statuses.includes(button.value) : terms.length === 0));
  }
  setTabStop(cardGrid, shown.find((card) => card.hasAttribute("aria-current")) ?? shown[0]);
}
