import { expect, test } from "bun:test";
import { decodeImage } from "sardonyx/image";
import { expectText, switchTo, useDemo } from "./demo.ts";

const open = useDemo();

/** The share of the canvas that particles have lit, away from the button and the caption. */
async function litShare(page) {
  const { x, y, width, height } = await page.locator("[data-view=flow] canvas").boundingBox();
  const clip = { x: x + width / 5, y: y + height / 5, width: 0.6 * width, height: 0.6 * height };
  const { data } = await decodeImage(await page.screenshot({ clip }));
  return data.filter((level, index) => index % 4 === 0 && level > 80).length / (data.length / 4);
}

test("the slider changes the number of particles on a live session, on wasm and WebGL", async () => {
  const { page, view } = await open("flow", { isolated: true });
  expect(await page.evaluate(() => crossOriginIsolated)).toBe(true);

  async function slideTo(key, count, looksRight) {
    await view.getByRole("slider").press(key);
    // The caption takes its size from the model's output.
    await expectText(view, ".signature", `positions[${count}, 3], times[${count}, 1]`);
    // Trails take some frames to grow and to fade.
    let lit = await litShare(page);
    for (let tries = 0; tries < 30 && !looksRight(lit); tries++) lit = await litShare(page);
    expect(lit).toSatisfy(looksRight);
  }

  for (const backend of ["WebAssembly", "WebGL"]) {
    await switchTo(view, backend);
    await slideTo("Home", 1, (lit) => lit < 0.01);
    await slideTo("End", 20_000, (lit) => lit > 0.05);
    expect(await view.locator(".time span").textContent()).toBe(`per run on ${backend}`);
  }
});

test("paused particles stay where they are through any change", async () => {
  const { page, view } = await open("flow", {
    reducedMotion: "reduce",
    viewport: { width: 700, height: 360 },
  });
  const { x, y, width, height } = await view.locator("canvas").boundingBox();
  const look = () =>
    page.screenshot({ clip: { x: x + width / 3, y: y + height / 3, width: 80, height: 80 } });
  async function slide(key, count) {
    await view.getByRole("slider").press(key);
    await expectText(view, ".signature", `positions[${count}, 3]`);
  }

  // The canvas may lag behind the caption, which spoils a round. Moving particles would spoil them
  // all.
  async function isStillAfterChanges() {
    const before = await look();
    await slide("ArrowRight", 11_000);
    await slide("ArrowLeft", 10_000);
    return before.equals(await look());
  }
  await expectText(view, ".signature", "positions[10000, 3]");
  let isStill = false;
  for (let tries = 0; tries < 10 && !isStill; tries++) isStill = await isStillAfterChanges();
  expect(isStill).toBe(true);
  expect(await litShare(page)).toBeGreaterThan(0.05);
});

test("a backend is downloaded only when it is chosen", async () => {
  const scripts = [];
  const prepare = (context) => context.on("response", (response) => scripts.push(response.text()));
  const { view } = await open("flow", { prepare });
  const hasShaders = async () =>
    (await Promise.all(scripts)).some((text) => text.includes("#version 300 es"));

  await switchTo(view, "WebAssembly");
  expect(await hasShaders()).toBe(false);
  await switchTo(view, "WebGL");
  expect(await hasShaders()).toBe(true);
});
