// Uses the preview page as a person would, and writes the verdict into its title.
/* global state -- of the page's own script */
"use strict";

(async () => {
  const one = (selector) => document.querySelector(selector);
  const expect = (holds, what) => {
    if (!holds) throw new Error(what);
  };
  const type = (selector, value) => {
    one(selector).value = value;
    one(selector).dispatchEvent(new Event("input"));
  };
  const shown = () => [...document.querySelectorAll(".card:not([hidden])")];
  const redraws = (action) => {
    const before = one("#view").toDataURL();
    action();
    return one("#view").toDataURL() !== before;
  };

  expect(shown().length === 1000, "a card per file");
  expect(one("#chosen").textContent === "<img src=x>.dae", "a file name is text");
  expect(one("#tree").textContent.startsWith("<img src=x onerror"), "a joint name is text");
  expect(document.images.length === 0, "no name became an element");

  type("#filter", "TRUNCATED");
  expect(shown().length === 1 && shown()[0].textContent.includes("broken.dae"), "diagnostics filter");
  type("#filter", "swing");
  expect(one("#count").textContent === "1 of 1000 files", "names filter");
  shown()[0].click();
  expect(one("#pose").value === "clip swing", "the clip is chosen");

  expect(redraws(() => type("#time", "2")), "the scrubber moves the rig");
  const [[armX, armY], [tipX, tipY]] = state.onScreen;
  expect(Math.abs(tipX - armX) < 1 && tipY < armY - 50, "the arm ends pointing up");
  expect(redraws(() => one("#tree button:last-child").click()), "the tree highlights");
  expect(one("#tree [aria-pressed]").textContent === "tip", "the row is marked");
  const drag = new PointerEvent("pointermove", { buttons: 1, movementX: 40, movementY: 10 });
  expect(redraws(() => one("#view").dispatchEvent(drag)), "a drag orbits");

  // A browser that shows nothing need not send animation frames.
  window.requestAnimationFrame = (step) => setTimeout(step, 16);
  type("#time", "0");
  one("#play").click();
  await new Promise((resolve) => setTimeout(resolve, 500));
  expect(one("#time").valueAsNumber > 0, "the clip plays");
  window.requestAnimationFrame = () => 0;
  return "passed";
})()
  .catch((error) => `failed: ${error.message}`)
  .then((verdict) => (document.title = verdict));
