import { expect, test } from "bun:test";
import { expectAlert, expectFocus, expectText, skipTimeUntil, useDemo } from "./demo.ts";
import { downloadFromHub, routeHub } from "./hub.ts";

const open = useDemo();
const BEST = ".matches .bars li:first-child";

const problem = await downloadFromHub();
if (problem) {
  console.warn(`The test of searching is skipped, since the Hub cannot be reached: ${problem}`);
}

test.skipIf(problem !== undefined)(
  "sentences are ranked by meaning, and a second visit works without the Hub",
  async () => {
    const requested = [];
    const { page, view } = await open("search", {
      isolated: true,
      prepare: (context) => routeHub(context, requested),
    });
    await view.getByRole("searchbox").fill("my kitten is napping on the laptop");
    expect(requested).toEqual([]);

    // A network's login page must not be kept as the tokenizer.
    const login = {
      body: "<html>Log in</html>",
      headers: { "access-control-allow-origin": "*", etag: '"1"' },
    };
    await page.route("**/tokenizer.json", (route) => route.fulfill(login), { times: 1 });
    await view.getByRole("button", { name: "Download" }).click();
    await expectAlert(view, "What arrived is not the model");
    expect(
      await page.evaluate(async () => (await (await caches.open("sardonyx-demo")).keys()).length),
    ).toBe(0);

    await view.getByRole("button", { name: "Try again" }).click();
    await expectText(view, BEST, "Our cat has fallen asleep");
    expect(await view.locator("progress").evaluate(({ position }) => position)).toBe(1);
    expect(requested.splice(0)).toContain("onnx/model_quantized.onnx");

    await page.route("https://huggingface.co/**", (route) => route.abort());
    await page.reload();
    await view.getByText("Use your own sentences").click();
    const many = Array.from({ length: 1000 }, (_, index) => `${index} ${"and so on ".repeat(80)}`);
    await view.getByRole("textbox").evaluate((field, text) => {
      field.value = text;
      field.dispatchEvent(new Event("input"));
    }, many.join("\n"));
    await expectText(view, "[role=status]", "of 1,000…");
    // To finish that list would take minutes.
    await view.getByRole("textbox").fill("The invoice is overdue.\nThe loaf is in the oven.");
    await expectText(view, BEST, "The loaf is in the oven.");
    await expectText(view, "[role=status]", "this browser’s cache");
    expect(requested).toEqual([]);
  },
);

test("without a network, it says so and offers to try again", async () => {
  const { view } = await open("search");
  await view.getByRole("button", { name: "Download" }).click();
  expect(await view.getByRole("alert").textContent()).toContain("could not be reached");
  await expectFocus(view.getByRole("button", { name: "Try again", disabled: false }));
});

test("a stalled download says so, and can be tried again or cancelled", async () => {
  async function prepare(context) {
    await context.clock.install();
    await context.route("https://huggingface.co/**", () => {});
  }
  const { page, view } = await open("search", { prepare });
  await Promise.all([
    page.waitForRequest("**/tokenizer.json"),
    view.getByRole("button", { name: "Download" }).click(),
  ]);
  await skipTimeUntil(view.getByText("The download has stalled"));
  await Promise.all([
    page.waitForRequest("**/tokenizer.json"),
    view.getByRole("button", { name: "Try again" }).click(),
  ]);
  await view.getByRole("button", { name: "Cancel" }).press("Enter");
  await expectFocus(view.getByRole("button", { name: "Download the model" }));
  expect(await view.getByRole("alert").count()).toBe(0);
});

test("the visitor's sentences outlast a reload, and are not shown as ranked before the download", async () => {
  const { page, view } = await open("search");
  await view.getByText("Use your own sentences").click();
  await view.getByRole("textbox").fill("Bake it well.\nAsk a baker.");
  await page.reload();
  await expectText(view, "[role=status]", "Not ranked yet");
  expect(await view.locator(".unranked li").allTextContents()).toEqual([
    "Ask a baker.",
    "Bake it well.",
  ]);
  await view.getByRole("button", { name: "Restore the samples" }).click();
  await expectText(view, ".unranked", "A good soup");
});
