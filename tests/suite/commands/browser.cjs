// Opens `page.html` of the current folder in a browser, and runs the scenarios that the arguments name.
"use strict";

const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const { pathToFileURL } = require("node:url");
const puppeteer = require("puppeteer-core");
const scenarios = require("./scenarios.cjs");

const DESKTOP = { width: 1400, height: 900 };

/** The page, with the steps that many scenarios take. */
function visitor(page) {
  const self = {
    page,
    /** Evaluates an expression beside the page's own script. */
    get: (expression) => page.evaluate(expression),
    settle: () => self.get("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(() => setTimeout(done))))"),
    text: (selector) => page.$eval(selector, (element) => element.textContent),
    value: (selector) => page.$eval(selector, (element) => element.value),
    texts: (selector) => page.$$eval(selector, (all) => all.map((element) => element.textContent)),
    box: async (selector) => (await page.$(selector)).boundingBox(),
    async open(address, viewport = DESKTOP) {
      await page.goto("about:blank");
      await page.setViewport(viewport);
      await page.goto(`${pathToFileURL("page.html")}${address}`);
      await self.get("state.rig && loadImages(state.rig).then(draw)");
      await self.settle();
    },
    async fill(selector, text) {
      await page.$eval(selector, (input) => (input.focus(), input.select()));
      await page.keyboard.press("Backspace");
      await page.keyboard.type(text);
    },
    seek: (time) => self.get(`scrubber.value = ${time}; scrubber.dispatchEvent(new Event("input"))`),
    async back() {
      await self.get('new Promise((done) => (addEventListener("popstate", () => done(), { once: true }), history.back()))');
      await self.settle();
    },
    async redraws(action) {
      const before = await self.get("canvas.toDataURL()");
      await action();
      return before !== (await self.get("canvas.toDataURL()"));
    },
    /** Where a joint is in the window. */
    async placeOf(name) {
      const [x, y] = await self.get(`state.onScreen[state.rig.skeleton.names.indexOf("${name}")]`);
      const view = await self.box("#view");
      return [view.x + x, view.y + y];
    },
    async drag([x, y], right, down) {
      await page.mouse.move(x, y);
      await page.mouse.down();
      await page.mouse.move(x + right, y + down, { steps: 4 });
      await page.mouse.up();
    },
    /** How many pixels of a canvas meet a condition on r, g, b and a. */
    pixels: (selector, condition) =>
      self.get(`{
        const { data } = document.querySelector('${selector}').getContext("2d").getImageData(0, 0, 2000, 1000);
        const meets = (r, g, b, a) => a > 0 && (${condition});
        let count = 0;
        for (let at = 0; at < data.length; at += 4) count += meets(data[at], data[at + 1], data[at + 2], data[at + 3]);
        count;
      }`),
  };
  return self;
}

async function main() {
  const isFirefox = process.env.BROWSER === "firefox";
  const quiet = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"];
  const browser = await puppeteer.launch({
    browser: isFirefox ? "firefox" : "chrome",
    executablePath: execFileSync("which", [isFirefox ? "firefox" : "chromium"], { encoding: "utf8" }).trim(),
    args: isFirefox ? [] : [...quiet, ...(process.getuid() === 0 ? ["--no-sandbox"] : [])],
    timeout: 180_000,
  });
  try {
    for (const name of process.argv.slice(2)) {
      const page = await browser.newPage();
      const errors = [];
      page.setDefaultTimeout(180_000);
      page.on("pageerror", (error) => errors.push(error));
      await scenarios[name](visitor(page));
      assert.deepEqual(errors, []);
      await page.close();
    }
  } finally {
    await browser.close();
  }
  console.log("passed");
}

main();
