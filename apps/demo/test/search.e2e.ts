import { expect, test } from "bun:test";
import { expectText, useDemo } from "./demo.ts";
import { downloadFromHub, routeHub } from "./hub.ts";

const open = useDemo();
const BEST = ".matches .bars li:first-child";

const problem = await downloadFromHub();
if (problem) console.warn(`The test of searching is skipped, since the Hub cannot be reached: ${problem}`);

test.skipIf(problem !== undefined)(
  "sentences are ranked by meaning, and a second visit works without the Hub",
  async () => {
    const requested = [];
    const { page, view } = await open("search", { isolated: true, prepare: (context) => routeHub(context, requested) });
    await view.getByRole("searchbox").fill("my kitten is napping on the laptop");
    expect(requested).toEqual([]);

    await view.getByRole("button", { name: "Download" }).click();
    await expectText(view, BEST, "Our cat has fallen asleep");
    expect(await view.locator("progress").evaluate(({ position }) => position)).toBe(1);
    expect(requested.splice(0)).toContain("onnx/model_quantized.onnx");

    await page.route("https://huggingface.co/**", (route) => route.abort());
    await page.reload();
    await view.getByText("Use your own sentences").click();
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
  expect(await view.getByRole("button", { name: "Try again" }).isEnabled()).toBe(true);
});
