// Uses the review page as a person would, and writes the verdict into its title.
/* global state, drawPicture, skin, worldMatrices -- of the page's own script */
"use strict";

(async () => {
  const one = (selector) => document.querySelector(selector);
  const all = (selector) => [...document.querySelectorAll(selector)];
  const expect = (holds, what) => {
    if (!holds) throw new Error(what);
  };
  const type = (selector, value, event = "input") => {
    one(selector).value = value;
    one(selector).dispatchEvent(new Event(event));
  };
  const press = (key, more = {}) =>
    document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true, ...more }));
  const drag = (more = {}) =>
    one("#view").dispatchEvent(new PointerEvent("pointermove", { buttons: 1, movementX: 40, movementY: 10, ...more }));
  const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
  const goBack = () =>
    new Promise((resolve) => {
      window.addEventListener("popstate", resolve, { once: true });
      history.back();
    });
  const shown = () => all(".card:not([hidden])");
  const shownNames = () => all(".card:not([hidden]) h2").map((name) => name.textContent).join();
  const address = (key) => new URLSearchParams(location.hash.slice(1)).get(key);
  const redraws = (action) => {
    const before = one("#view").toDataURL();
    action();
    return one("#view").toDataURL() !== before;
  };
  // The humanoid's tunic is teal, and only its texture says so.
  const tunicPixels = (canvas) => {
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    const isTeal = (at) => data[at + 1] > 2 * data[at] + 20 && Math.abs(data[at + 2] - data[at + 1]) < 30;
    return data.filter((_, at) => at % 4 === 0 && isTeal(at)).length;
  };

  async function crowd() {
    expect(shown().length === 1000, "a card per file");
    expect(one("#chosen").textContent === "<img src=x>.dae", "a file name is text");
    expect(one("#tree").textContent.startsWith("<img src=x onerror"), "a joint name is text");
    expect(document.images.length === 0, "no name became an element");

    const counts = { failed: "broken.dae", "with warnings": "<img src=x>.dae", "without a skeleton": "prop.dae" };
    for (const [status, name] of Object.entries(counts)) {
      const button = one(`#counts [value="${status}"]`);
      expect(button.textContent === `1 ${status}`, `${status} is counted`);
      button.click();
      expect(shownNames() === name && address("filter") === status, `${status} filters`);
    }
    await goBack();
    expect(shownNames() === "<img src=x>.dae", "Back restores the filter");

    type("#filter", "TRUNCATED");
    expect(shownNames() === "broken.dae", "diagnostics filter");
    type("#filter", "swing");
    expect(one("#count").textContent === "1 of 1000 files", "names filter");
    shown()[0].click();
    expect(one("#pose").value === "clip swing", "the clip is chosen");

    expect(redraws(() => type("#time", "2")), "the scrubber moves the rig");
    const [[armX, armY], [tipX, tipY]] = state.onScreen;
    expect(Math.abs(tipX - armX) < 1 && tipY < armY - 50, "the arm ends pointing up");
    expect(redraws(() => one("#tree div:last-child").click()), "the tree highlights");
    expect(one("#tree [aria-selected]").textContent === "tip", "the row is marked");
    expect(redraws(drag), "a drag orbits");

    // A browser that shows nothing need not send animation frames.
    window.requestAnimationFrame = (step) => setTimeout(step, 16);
    type("#time", "0");
    one("#play").click();
    await pause(500);
    expect(one("#time").valueAsNumber > 0, "the clip plays");
    window.requestAnimationFrame = () => 0;
  }

  async function character() {
    expect(one("#chosen").textContent === "characters/humanoid.dae", "the link names the rig");
    expect(one("#pose").value === "wave from clips/wave.dae", "the link names the clip");
    expect(one("#filter").value === ".dae", "the link names the filter");
    expect(one("#height").textContent === "1.82 m tall at rest", "the height is in metres");
    await drawPicture(one(".card[aria-current]"));
    expect(tunicPixels(one(".card[aria-current] canvas")) > 300, "the card is textured");
    expect(redraws(() => type("#time", "0.8")), "the other file's clip moves the mesh");
    expect(tunicPixels(one("#view")) > 2000, "the view is textured");
    expect(redraws(() => one("#skeleton").click()), "the skeleton shows on request");
    expect(all("#tree .helper").map((row) => row.textContent).join() === "Armature,Sword", "helpers are marked");

    one('#tree [tabindex="0"]').focus();
    press("ArrowDown");
    press("ArrowRight");
    expect(one("#tree [aria-selected]").textContent === "Spine", "arrow keys walk the tree");
    const place = () => state.onScreen[state.joint];
    const home = place();
    drag({ shiftKey: true });
    expect(Math.hypot(place()[0] - home[0] - 40, place()[1] - home[1] - 10) < 0.01, "the scene follows a pan");
    one("#focus").click();
    expect(Math.abs(place()[0] - one("#view").clientWidth / 2) < 0.01, "zooming centres the joint");
    expect(state.camera.radius < state.home.radius / 2, "zooming comes closer");
    one("#reset").click();
    expect(place().join() === home.join(), "reset restores the view");

    one('.card[tabindex="0"]').focus();
    press("ArrowRight");
    press("Enter");
    expect(address("rig") === "characters/maya/crane.dae", "keys open the next card");
    for (const group of ["#cards", "#tree"]) {
      expect(all(`${group} *`).filter((each) => each.tabIndex >= 0).length === 1, `${group} is one tab stop`);
    }
    type("#pose", "clip lift", "change");
    expect(address("clip") === "clip lift", "the address holds the clip");
    await goBack();
    await goBack();
    expect(one("#pose").value === "wave from clips/wave.dae", "Back restores the rig and its clip");
  }

  async function narrow() {
    expect(innerWidth <= 600, "the window is narrow");
    expect(one("#time").clientWidth >= 150, "the scrubber can be used");
    expect(one("#view").clientWidth > 400 && one("#view").clientHeight > 200, "the rig can be seen");
    expect(document.documentElement.scrollWidth <= innerWidth, "nothing sticks out");
  }

  async function twist() {
    expect(!redraws(() => type("#time", "1")), "a twist moves no joint");
    one("#tree div").click();
    expect(redraws(() => type("#time", "2")), "the chosen joint's axes turn");
  }

  async function runtime() {
    const expected = JSON.parse(one("#expected").text);
    // The file has Z up, and the page Y.
    const isNear = ([x, y, z], [a, b, c]) => Math.hypot(x - a, z - b, -y - c) < 0.001;
    const { skeleton, meshes } = state.rig;
    const world = worldMatrices(skeleton, state.motion, 0.5);
    expect(world.length === 68 && meshes.length === 2, "the whole rig is there");
    expect(expected.world.every((matrix, joint) => isNear(matrix.slice(12), world[joint].slice(9))), "joints agree");
    expected.meshes.forEach((mesh, index) => {
      const { positions } = skin(meshes[index], skeleton, world);
      expect(mesh.positions.every((point, at) => isNear(point, positions.subarray(3 * at))), "vertices agree");
    });
  }

  await { crowd, character, narrow, twist, runtime }[document.currentScript.dataset.scenario]();
  return "passed";
})()
  .catch((error) => `failed: ${error.message}`)
  .then((verdict) => (document.title = verdict));
