import { expect, test } from "bun:test";
import { useDemo } from "./demo.ts";

const open = useDemo();

test("the keyboard reaches every view, and each fits a phone", async () => {
  const { page } = await open("flow", { viewport: { width: 390, height: 844 }, reducedMotion: "reduce" });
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
