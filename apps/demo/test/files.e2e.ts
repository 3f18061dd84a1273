import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { external, info, model, node } from "../../../packages/onnx-loader/test/onnx-writer.ts";
import { drop, expectAlert, expectFocus, expectText, skipTimeUntil, useDemo } from "./demo.ts";
import { DIGITS, NUMERALS, SEVEN, useFiles } from "./fixtures.ts";

const open = useDemo();
const file = useFiles();
const BEST = "[data-kind=classes] li:first-child";

const inUse = (view) => view.locator(".files .in-use b").allTextContents();

test("a model's files may come one at a time, with others between them", async () => {
  const sum = model({
    inputs: [info("mask", "float32", [1])],
    initializers: [
      external("a", "float32", [1], { location: "a.bin" }),
      external("b", "float32", [1], { location: "weights/b.bin" }),
    ],
    nodes: [node("Sum", ["mask", "a", "b"], ["y"])],
  });
  const { page, view } = await open("model");
  await drop(page, file("sum.onnx", sum));
  await expectText(view, ".hint", "To open sum.onnx, add a.bin and b.bin.");
  await drop(page, file("a.bin", Float32Array.of(10)));
  await expectText(view, ".hint", "add b.bin.");
  await drop(page, file("wrong.bin", Float32Array.of(100)));
  await expectAlert(view, "wrong.bin was not opened");
  expect(await view.locator(".hint").textContent()).toBe("To open sum.onnx, add b.bin.");
  await drop(page, file("b.bin", Float32Array.of(100)));
  await expectText(view, ".cells", "111");

  const cfg = "[net]\nwidth=1\nheight=1\nchannels=1\n[connected]\noutput=1\nactivation=linear\n";
  const weights = [Int32Array.of(0, 1, 0, 0), Float32Array.of(2.5, 0)].map(({ buffer }) =>
    Buffer.from(buffer),
  );
  await drop(page, file("line.cfg", cfg));
  await drop(page, SEVEN);
  await expectText(view, ".files .in-use", "seven.png");
  await expectText(view, ".hint", "To open line.cfg, add its .weights file.");
  expect(await view.locator(".title h2").textContent()).toBe("sum.onnx");
  await drop(page, file("final.weights", Buffer.concat(weights)));
  await expectText(view, ".cells", "2.5");
  expect(await inUse(view)).toEqual(["line.cfg", "final.weights", "seven.png"]);

  await view.getByRole("button", { name: "Remove final.weights" }).press("Enter");
  await expectText(view, ".hint", "add its .weights file");
  expect(await view.locator(".bench").isVisible()).toBe(false);
  expect(await view.locator(".files :focus").count()).toBe(1);
});

test("a refused file leaves the open model as it is, and another model can be chosen", async () => {
  const root = model({
    inputs: [info("mask", "float32", [1])],
    nodes: [node("Sqrt", ["mask"], ["y"])],
  });
  const { page, view } = await open("model");
  await drop(page, DIGITS, file("root.onnx", root));
  await expectText(view, "figcaption", "probabilities");
  await view.getByLabel("Choose a picture").setInputFiles(file("seven.jfif", readFileSync(SEVEN)));
  await expectText(view, BEST, /^class 7(99|100)/);

  const refusals = [
    ["digits.onnx", "digits.onnx was not opened"],
    ["notes.pdf", "notes.pdf was not opened"],
    ["broken.png", "broken.png is not a picture"],
  ];
  for (const [name, message] of refusals) {
    await drop(page, file(name, "Not found"));
    await expectAlert(view, message);
    expect(await inUse(view)).toEqual(["digits.onnx", "seven.jfif"]);
    expect(await view.locator(BEST).textContent()).toStartWith("class 7");
  }

  await view.getByRole("button", { name: "Remove", exact: true }).press("Enter");
  await expectText(view, ".source", "Random numbers");
  await expectFocus(view.getByLabel("Choose a picture"));
  await view.getByRole("button", { name: "Use root.onnx" }).click();
  await expectText(view, "figcaption", "y float32[1]");
  await view.getByRole("button", { name: "Remove root.onnx" }).click();
  await expectText(view, ".hint", "Press Use beside a model");
  await view.getByRole("button", { name: "Remove all" }).press("Enter");
  await view.locator(".intro").waitFor();
  await expectFocus(view.getByLabel("Choose files"));
});

test("the labels in use are named, and a list of the wrong length gives a warning", async () => {
  const { page, view } = await open("model");
  await drop(page, DIGITS, SEVEN, file("long.txt", ["none", ...NUMERALS].join("\n")));
  await expectText(view, "figure .warning", "long.txt has 11 labels, but the model has 10 classes");
  await expectText(view, BEST, /^class 7/);

  await drop(page, file("gap.txt", NUMERALS.with(2, "").join("\n")));
  await expectText(view, "figure .note", "Labels from gap.txt");
  await expectText(view, BEST, /^seven/);
  await view.getByRole("button", { name: "Remove gap.txt" }).click();
  await expectText(view, BEST, /^class 7/);
});

test("a sample that stalls says so, and can be stopped and tried again", async () => {
  async function prepare(context) {
    await context.clock.install();
    await context.route("**/*.onnx", () => {}, { times: 1 });
  }
  const { view } = await open("model", { prepare });
  const sample = view.getByRole("button", { name: "flow.onnx" });
  await sample.click();
  await skipTimeUntil(view.getByText("If a download has stalled"));
  await view.getByRole("button", { name: "Stop" }).click();
  await sample.click();
  await expectText(view, ".title h2", "flow.onnx");
  expect(await view.locator(".working").textContent()).not.toContain("stalled");
});
