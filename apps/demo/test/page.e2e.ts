import { expect, test } from "bun:test";
import { useDemo } from "./demo.ts";

const open = useDemo();

test("the keyboard reaches every view, and each fits a phone", async () => {
  const { page } = await open("flow", {
    viewport: { width: 390, height: 844 },
    reducedMotion: "reduce",
  });
  const overflow = () => page.evaluate(() => document.documentElement.scrollWidth - innerWidth);
  await page.getByRole("link", { name: "Sardonyx" }).focus();
  for (const name of ["flow", "digit", "search", "model"]) {
    await page.keyboard.press("Tab");
    await page.keyboard.press("Enter");
    await page.locator(`[data-view=${name}]`).waitFor();
    expect(await overflow()).toBeLessThanOrEqual(0);
  }
  await page.getByRole("button", { name: "digits.onnx" }).press("Enter");
  await page.locator("[data-kind=classes]").waitFor();
  expect(await overflow()).toBeLessThanOrEqual(0);
});

test("on a phone held sideways, the pad and its answer fit the screen, with room to scroll by", async () => {
  const { page, view } = await open("digit", { reducedMotion: "reduce" });
  for (const [width, height] of [
    [844, 390],
    [932, 430],
  ]) {
    await page.setViewportSize({ width, height });
    const [pad, answer] = [
      await view.locator(".pad").boundingBox(),
      await view.locator(".answer").boundingBox(),
    ];
    expect(Math.max(pad.y + pad.height, answer.y + answer.height)).toBeLessThanOrEqual(height);
    expect(pad.width).toBeLessThan(0.6 * width);
  }
});
