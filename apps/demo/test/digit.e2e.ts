import { expect, test } from "bun:test";
import { expectAlert, expectText, skipTimeUntil, switchTo, useDemo } from "./demo.ts";

const open = useDemo();

/** Each stroke is x and y in turn, as fractions of the pad. */
async function draw(page, ...strokes) {
  const { x, y, width, height } = await page.locator(".pad").boundingBox();
  for (const stroke of strokes) {
    for (let at = 0; at < stroke.length; at += 2) {
      await page.mouse.move(x + stroke[at] * width, y + stroke[at + 1] * height, { steps: 2 });
      if (at === 0) await page.mouse.down();
    }
    await page.mouse.up();
  }
}

test("a drawn digit is recognised on every backend", async () => {
  const { page, view } = await open("digit");
  await expectText(view, ".answer", /^3 \d/);

  await draw(page, [0.3, 0.25, 0.7, 0.25, 0.45, 0.8]);
  for (const backend of ["WebAssembly", "WebGPU", "WebGL", "JavaScript"]) {
    await switchTo(view, backend);
    await expectText(view, ".answer", /^7 (9\d|100)\.\d% sure/);
    expect(await view.locator(".columns .best").textContent()).toBe("7");
  }

  await view.getByRole("button", { name: "Clear" }).click();
  await expectText(view, ".answer", "Draw a digit");
  await draw(page, [0.2, 0.15, 0.1, 0.35, 0.3, 0.35], [0.25, 0.2, 0.25, 0.48]);
  await expectText(view, ".answer", /^4 /);
});

test("a digit can be drawn with the keyboard", async () => {
  const { page, view } = await open("digit", { reducedMotion: "reduce" });
  await expectText(view, ".answer", /^3 \d/);
  await view.getByRole("application").focus();
  for (const key of ["Space", ...Array(8).fill("ArrowUp"), "Space"]) await page.keyboard.press(key);
  await expectText(view, ".answer", /^1 \d/);
});

test("a stalled download is told of, and its failure does not scroll the page under the pen", async () => {
  const failure = Promise.withResolvers();
  async function prepare(context) {
    await context.clock.install();
    await context.route("**/*.onnx", (route) => failure.promise.then(() => route.abort()));
  }
  const { page, view } = await open("digit", {
    prepare,
    viewport: { width: 390, height: 640 },
    reducedMotion: "reduce",
  });
  await skipTimeUntil(view.getByRole("button", { name: "Reload" }));

  await view.getByRole("application").hover();
  const place = await view.getByRole("application").boundingBox();
  await page.mouse.down();
  failure.resolve();
  await expectAlert(view, "Check your connection");
  expect(await view.getByRole("application").boundingBox()).toEqual(place);
});
