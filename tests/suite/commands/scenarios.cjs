// Uses the review page as a person would. `browser.rs` makes the page of each scenario.
"use strict";

const { equal, deepEqual, match, ok } = require("node:assert/strict");
const { readFileSync } = require("node:fs");

const HUMANOID = "#rig=characters/humanoid.dae";
const SHOWN_NAMES = ".card:not([hidden]) h2";
const CHOSEN_ROW = "#tree [aria-selected]";
// The humanoid's tunic is teal, and only its texture says so.
const TEAL = "g > 2 * r + 20 && Math.abs(b - g) < 30";
const ORANGE = "r > 215 && g > 100 && g < 125 && b < 20";
const RED = "r > 80 && r > 2 * g && g === b";

exports.crowd = async (user) => {
  await user.open("");
  equal((await user.texts(SHOWN_NAMES)).length, 1000);
  equal(await user.text("#chosen"), "<img src=x>.dae");
  match(await user.text("#tree"), /^<img src=x onerror/);
  match(await user.page.title(), /^<img src=x>.dae · in/);
  equal(await user.get("document.images.length"), 0, "no name became an element");

  await user.open("#rig=swing.dae");
  equal(await user.value("#pose"), "clip swing");
  ok(await user.redraws(() => user.seek(2)));
  const [[armX, armY], [tipX, tipY]] = await user.get("state.onScreen");
  ok(Math.abs(tipX - armX) < 1 && tipY < armY - 50, "the arm ends pointing up");
  await user.seek(0);
  await user.page.click("#play");
  await user.page.waitForFunction("state.time > 0.1");
  await user.page.click("#play");

  await user.get("cards[0].scrollIntoView()");
  await user.settle();
  await user.page.click(".card");
  await user.back();
  const card = await user.box(".card[aria-current]");
  equal(await user.text(".card[aria-current] h2"), "swing.dae");
  ok(card.y > 0 && card.y + card.height < 902, "Back scrolls to the card");
};

exports.filter = async (user) => {
  await user.open("");
  const counts = { failed: "broken.dae", "with warnings": "<img src=x>.dae", "without a skeleton": "prop.dae" };
  for (const [status, name] of Object.entries(counts)) {
    equal(await user.text(`#counts [value="${status}"]`), `1 ${status}`);
    await user.page.click(`#counts [value="${status}"]`);
    deepEqual(await user.texts(SHOWN_NAMES), [name]);
  }
  await user.back();
  deepEqual(await user.texts(SHOWN_NAMES), ["<img src=x>.dae"]);

  await user.fill("#filter", "TRUNCATED");
  deepEqual(await user.texts(SHOWN_NAMES), ["broken.dae"]);
  await user.page.click('#counts [value="failed"]');
  equal(await user.value("#filter"), "TRUNCATED failed");
  await user.fill("#filter", '"download it again"');
  deepEqual(await user.texts(SHOWN_NAMES), ["broken.dae"], "advice is found too");
  await user.fill("#filter", "left out");
  equal(await user.text("#count"), "0 of 1000 files");
  await user.fill("#filter", "swing");
  await user.page.keyboard.press("Enter");
  equal(await user.text("#chosen"), "swing.dae");
};

exports.links = async (user) => {
  for (const [link, joint] of Object.entries({ "x+y": "plus", "x%20y": "blank", "x%2By": "plus" })) {
    await user.open(`#rig=${link}.dae`);
    equal(await user.text("#tree"), joint);
  }
  await user.page.click(".card:nth-last-of-type(2)");
  await user.page.reload();
  equal(await user.text("#tree"), "blank", "the page's own link is not ambiguous");

  await user.open("#rig=swing.dae&clip=gone");
  equal(await user.value("#pose"), "rest pose");
  match(await user.text("#about"), /has no "gone"/);
  await user.get('location.hash = "#rig=swing.dae&clip=rest pose"');
  await user.settle();
  equal(await user.text("#about"), "");
  await user.open("#filter=zzz");
  equal(await user.box("#view"), null);
  await user.open("#rig=gone.dae");
  match(await user.text("#about"), /no file of this name/);
  equal(await user.box("#view"), null);

  await user.open("#rig=swing.dae");
  await user.page.click('#counts [value="failed"]');
  await user.page.click('.card[data-status="failed"]');
  equal(await user.text("#chosen"), "broken.dae");
  match(await user.text("#about"), /error\[truncated\]/);
  equal(await user.box("#view"), null);
  await user.back();
  ok((await user.box("#view")).height > 400);
};

exports.character = async (user) => {
  await user.open(`${HUMANOID}&clip=wave+from+clips/wave.dae&filter=.dae`);
  equal(await user.text("#chosen"), "characters/humanoid.dae");
  equal(await user.value("#pose"), "wave from clips/wave.dae");
  equal(await user.value("#filter"), ".dae");
  ok((await user.text(".card[aria-current] .summary")).includes(await user.text("#size")), "there is one size");
  await user.page.waitForSelector(".card[aria-current] canvas");
  ok((await user.pixels(".card[aria-current] canvas", TEAL)) > 300);
  ok(await user.redraws(() => user.seek(0.8)));
  ok((await user.pixels("#view", TEAL)) > 2000);
  ok(await user.redraws(() => user.page.click("#skeleton")));
  ok(await user.redraws(() => user.page.click("#parts")));
  deepEqual(await user.texts("#tree .helper"), ["Armature", "Sword"]);

  await user.page.focus('.card[tabindex="0"]');
  await user.page.keyboard.press("ArrowRight");
  await user.page.keyboard.press("Enter");
  equal(await user.text("#chosen"), "characters/maya/crane.dae");
  for (const group of ["#cards", "#tree"]) equal((await user.texts(`${group} [tabindex="0"]`)).length, 1);
  await user.back();
  equal(await user.value("#pose"), "wave from clips/wave.dae");
};

exports.joints = async (user) => {
  await user.open(`${HUMANOID}&clip=rest pose`);
  const home = await user.get("state.camera");
  await user.drag(await user.placeOf("LeftForeArm"), 40, 10);
  equal(await user.get("state.joint"), -1, "an orbit chooses no joint");
  ok((await user.get("state.camera.yaw")) > home.yaw + 0.3);
  await user.page.click("#reset");
  deepEqual(await user.get("state.camera"), home);

  const before = await user.pixels("#view", ORANGE);
  await user.page.mouse.click(...(await user.placeOf("LeftForeArm")));
  equal(await user.text(CHOSEN_ROW), "LeftForeArm");
  ok((await user.pixels("#view", ORANGE)) > before + 100, "the joint is lit without the skeleton");
  await user.page.click("#focus");
  const view = await user.box("#view");
  const [x, y] = await user.placeOf("LeftForeArm");
  ok(Math.abs(x - view.x - view.width / 2) < 1 && (await user.get("state.camera.radius")) < home.radius / 2);
  await user.page.keyboard.down("Shift");
  await user.drag([x, y], 40, 10);
  await user.page.keyboard.up("Shift");
  ok(Math.abs((await user.placeOf("LeftForeArm"))[0] - x - 40) < 1, "the scene follows a pan");

  await user.fill("#joint-search", "right-foot");
  await user.page.keyboard.press("Enter");
  equal(await user.text(CHOSEN_ROW), "RightFoot");
  await user.page.click("#focus");
  await user.fill("#joint-search", "");
  await user.page.mouse.click(...(await user.placeOf("RightToeBase")));
  equal(await user.text(CHOSEN_ROW), "RightToeBase", "a joint can be clicked while following another");

  await user.drag([x, y], 50, 0);
  ok((await user.get("tree.scrollTop")) > 0);
  await user.fill("#filter", "clips/run.dae");
  await user.page.keyboard.press("Enter");
  deepEqual(await user.get("[tree.scrollTop, state.camera.yaw, state.joint]"), [0, home.yaw, -1]);
  await user.page.focus('#tree [tabindex="0"]');
  await user.page.keyboard.press("ArrowDown");
  await user.page.keyboard.press("ArrowRight");
  equal(await user.text(CHOSEN_ROW), "Spine");
};

exports.clips = async (user) => {
  await user.open(HUMANOID);
  const path = await user.get("state.path");
  ok(Math.abs(path.at(-1)[2] - path[0][2] - 1.2) < 0.01, "the walk's path is drawn");
  ok(await user.redraws(() => user.get("state.path = []; draw()")));
  const steps = await user.get("history.length");
  await user.page.click("#play");
  for (const clip of ["idle from clips/idle.dae", "rest pose", "run from clips/run.dae"]) await user.page.select("#pose", clip);
  await user.page.waitForFunction("state.time > 0.1");
  await user.page.click("#play");
  equal(await user.get("history.length"), steps + 1);
  await user.back();
  equal(await user.value("#pose"), "clip humanoid");
  deepEqual(await user.get('document.querySelector("main").innerText.match(/`/g)'), null);
};

async function expectRoom(user, least) {
  const view = await user.box("#view");
  ok(view.height >= least && view.width >= 340, JSON.stringify(view));
  ok((await user.box("#time")).width >= 150);
  ok(await user.get("document.documentElement.scrollWidth <= innerWidth && document.documentElement.scrollHeight <= innerHeight"));
}

exports.small = async (user) => {
  await user.open(HUMANOID, { width: 640, height: 400 });
  await expectRoom(user, 250);
  await user.page.click("#back");
  ok((await user.box("#cards")).height > 280);
};

exports.phone = async (user) => {
  await user.open("", { width: 360, height: 640, deviceScaleFactor: 2, isMobile: true, hasTouch: true });
  await user.page.tap(".card");
  await user.settle();
  await expectRoom(user, 380);
  const { touchscreen } = user.page;
  await touchscreen.tap(...(await user.placeOf("Head")));
  match(await user.text(CHOSEN_ROW), /^Head/);

  const home = await user.get("state.camera");
  const fingers = [await touchscreen.touchStart(150, 300), await touchscreen.touchStart(210, 300)];
  await fingers[0].move(120, 300);
  await fingers[1].move(240, 300);
  for (const finger of fingers) await finger.end();
  await user.settle();
  const camera = await user.get("state.camera");
  ok(Math.abs(home.radius / camera.radius - 2) < 0.05 && camera.yaw === home.yaw, "a pinch zooms, and does not orbit");
  const finger = await touchscreen.touchStart(100, 300);
  await finger.move(160, 300);
  await finger.end();
  await user.settle();
  ok((await user.get("state.camera.yaw")) > home.yaw + 0.5);
  await user.back();
  ok((await user.box("#cards")).height > 400);
};

exports.twist = async (user) => {
  await user.open("");
  ok(!(await user.redraws(() => user.seek(1))), "a twist moves no joint");
  await user.page.click("#tree div");
  ok(await user.redraws(() => user.seek(2)), "the chosen joint's axes turn");
};

exports.runtime = async (user) => {
  const isNear = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]) < 0.001;
  for (const { rig, clip, posed } of JSON.parse(readFileSync("expected.json"))) {
    await user.open(`#rig=${rig}&clip=${clip}`);
    equal(await user.value("#pose"), clip);
    const { world, meshes } = await user.get(`{
      const frame = frameAt(state.rig.skeleton, state.motion, 0.5);
      ({ world: frame.world, meshes: state.rig.meshes.map((mesh) => [...skin(mesh, state.rig.skeleton, frame).positions]) });
    }`);
    deepEqual([world.length, meshes.length], [posed.world.length, posed.meshes.length]);
    ok(posed.world.every((matrix, joint) => isNear(matrix.slice(12), world[joint].slice(9))), rig);
    posed.meshes.forEach(({ positions }, mesh) => {
      ok(positions.length > 0 && positions.every((point, at) => isNear(point, meshes[mesh].slice(3 * at, 3 * at + 3))), rig);
    });
  }
};

exports.materials = async (user) => {
  // The meshes alone, from the front or from behind.
  const count = async (name, condition, yaw = 0.5) => {
    await user.open(`#rig=${name}.dae&clip=rest pose`);
    await user.get(`canvas.width = canvas.width;
      drawMeshes(penOf(canvas), state.rig, frameAt(state.rig.skeleton, state.motion, 0), { ...state.camera, yaw: ${yaw} }, 1)`);
    return user.pixels("#view", condition);
  };
  const whole = await count("front", `${RED} && a === 255`);
  ok(whole > 50_000);
  equal(await count("front", "true", 3.6), 0);
  ok((await count("both", RED, 3.6)) > 50_000);
  ok((await count("half", `${RED} && Math.abs(a - 128) < 2`)) > 0.99 * whole);
  equal(await count("unlit", "r > 228", 1.2), await count("unlit", "true", 1.2));
  equal(await count("front", "r > 228", 1.2), 0);

  ok((await count("cut-out", RED)) > 10 * (await count("solid", RED)) + 20_000, "the face shows through the decal's holes");
  ok((await count("green-vertices", "g > 50 && r === 0 && b === 0")) > 5000);
  ok((await count("emission-color", "Math.max(r, g, b) > 250", 1.2)) > 5000);
  ok((await count("mirrored", "true")) > 20_000);
};
