import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { Tensor } from "@sardonyx/core";
import {
  external,
  info,
  message,
  model,
  node,
  tensor,
} from "../../../packages/onnx-loader/test/onnx-writer.ts";
import { inWorkspace } from "../../../test/helpers/hosts.ts";
import { drop, expectAlert, expectFocus, expectText, switchTo, useDemo } from "./demo.ts";
import { DIGITS, NUMERALS, SEVEN, useFiles } from "./fixtures.ts";

const open = useDemo();
const file = useFiles();
const YOLO = inWorkspace("../shared/darknet/yolo-fastest");

test("a dropped model classifies a picture, and the backends agree", async () => {
  const { page } = await open("digit");
  await drop(page, DIGITS, SEVEN, file("labels.txt", NUMERALS.join("\n")));
  const view = page.locator("[data-view=model]");
  await expectText(view, "[data-kind=classes] li:first-child", /^seven(99|100)\.\d%$/);
  expect(await view.locator(".structure dd").allTextContents()).toEqual([
    "float32[batch, 1, 28, 28]",
    "float32[batch, 10]",
  ]);
  expect(await view.locator(".profile li").first().textContent()).toMatch(/^Conv[\d.]+ ms$/);

  await view.getByRole("button", { name: "Compare" }).click();
  await expectText(view, ".trials li:last-child", /Differs|Identical/);
  const [reference, ...others] = await view.locator(".trials small").allTextContents();
  expect(reference).toBe("The reference");
  for (const text of others) {
    expect(text).toMatch(/^(Identical outputs|Differs by at most [\d.]+e-([5-9]|\d\d))$/);
  }

  await switchTo(view, "WebGL");
  expect(new Set(await view.locator(".placement td:last-child").allTextContents())).toEqual(
    new Set(["WebGL"]),
  );
});

test("external data is read, and a symbolic size can be set", async () => {
  const scale = model({
    inputs: [info("mask", "float32", ["rows", 2])],
    initializers: [external("weights", "float32", [2], { location: "scale.bin" })],
    nodes: [node("Mul", ["mask", "weights"], ["y"])],
  });
  const { page, view } = await open("model");
  const files = [file("scale.onnx", scale), file("scale.bin", Float32Array.of(1.5, -4))];
  await view.getByLabel("Choose files").setInputFiles(files);
  await view.getByLabel("rows").fill("2");
  await page.keyboard.press("Enter");
  await expectText(view, "figcaption", "float32[2, 2]");
  expect(await view.locator(".cells li").allTextContents()).toEqual(["1.5", "-4", "1.5", "-4"]);
});

test("an output picture is drawn", async () => {
  const negative = model({
    inputs: [info("x", "float32", [1, 3, 32, 32])],
    initializers: [tensor("white", new Tensor("float32", [1]))],
    nodes: [node("Sub", ["white", "x"], ["y"])],
  });
  const { page, view } = await open("model");
  await drop(page, file("negative.onnx", negative), SEVEN);
  const corner = (canvas) => [...canvas.getContext("2d").getImageData(0, 0, 1, 1).data];
  expect(await view.locator("[data-kind=image] canvas").evaluate(corner)).toEqual([
    255, 255, 255, 255,
  ]);
});

test("a file that is not a model gives a readable error, and the next file works", async () => {
  const { page, view } = await open("model");
  await drop(page, file("page.onnx", "<!doctype html><title>Not found</title>"));
  expect(await view.getByRole("alert").textContent()).toMatch(
    /page\.onnx was not opened.+not an ONNX model.+HTML/s,
  );

  await view.getByRole("button", { name: "flow.onnx" }).click();
  await expectText(view, "figcaption", "moved float32[1, 3]");
});

test("names from a model are shown as text", async () => {
  const name = "<img src=x onerror=document.title='ran'>";
  const named = (operator) =>
    model({
      inputs: [info(`${name} in`, "float32", [name])],
      outputs: [`${name} out`],
      nodes: [
        Buffer.concat([
          node(operator, [`${name} in`], [`${name} out`]),
          message([3, "string", name]),
        ]),
      ],
    });
  const { page, view } = await open("model");
  await drop(page, file("named.onnx", named("Sqrt")));
  await expectText(view, "figcaption", `${name} out`);
  expect(await view.locator(".placement td").allTextContents()).toEqual([
    name,
    "Sqrt",
    "WebAssembly",
  ]);
  expect(await view.locator(".sizes label").textContent()).toBe(name);
  expect(await page.locator("[onerror]").count()).toBe(0);

  await drop(page, file("unknown.onnx", named("NoSuchOperator")));
  expect(await view.getByRole("alert").textContent()).toContain(name);
  expect(await page.locator("[onerror]").count()).toBe(0);
  expect(await page.title()).toBe("Your model · Sardonyx");
});

test("Stop ends a long run, takes away the result of the old settings, and hands the focus to Run", async () => {
  const slow = model({
    inputs: [info("x", "float64", ["side", "side"])],
    nodes: [node("Det", ["x"], ["y"])],
  });
  const { page, view } = await open("model");
  await drop(page, file("slow.onnx", slow));
  await expectText(view, ".time", /\d m?s per run/);
  await view.getByLabel("side").fill("4096");
  await page.keyboard.press("Enter");
  await view.getByRole("button", { name: "Stop" }).click();
  await expectAlert(view, "Stopped");
  expect(await view.locator(".figures > *, .profile > *").count()).toBe(0);
  expect(await view.locator(".time strong").textContent()).toBe("– ms");
  await expectFocus(view.getByRole("button", { name: "Run" }));
});

test("a switch of backend does not wait for the run under way", async () => {
  const side = 4096;
  const slow = model({
    inputs: [info("x", "float64", ["side", "side"])],
    nodes: [node("Det", ["x"], ["y"])],
  });
  const { page, view } = await open("model");
  await drop(page, file("slow.onnx", slow));
  await expectText(view, ".time", /\d m?s per run/);
  await view.getByLabel("side").fill(`${side}`);
  await page.keyboard.press("Enter");
  await view.getByRole("button", { name: "Stop" }).waitFor();

  const [worker] = page.workers();
  await view.getByLabel("side").fill("2");
  await Promise.all([worker.waitForEvent("close"), switchTo(view, "JavaScript")]);
});

test("a guessed size that does not suit the model comes with advice", async () => {
  const product = model({
    inputs: [info("x", "float32", ["length"])],
    initializers: [tensor("weights", new Tensor("float32", [1, 2, 3]))],
    nodes: [node("MatMul", ["x", "weights"], ["y"])],
  });
  const { page, view } = await open("model");
  await drop(page, file("product.onnx", product));
  expect(await view.getByRole("alert").textContent()).toContain("Try other sizes");
});

test("small inputs can be set, and a sample rate begins at 16 kHz", async () => {
  const rates = model({
    inputs: [info("sr", "int64", []), info("shares", "int64", [2])],
    nodes: [node("Div", ["sr", "shares"], ["y"])],
  });
  const { page, view } = await open("model");
  await drop(page, file("rates.onnx", rates));
  await view.getByLabel("shares").fill("2, 0.5");
  await page.keyboard.press("Enter");
  await expectAlert(view, 'Input "shares" takes whole numbers');
  await view.getByLabel("shares").fill("2, 4");
  await page.keyboard.press("Enter");
  await view.locator(".cells", { hasText: /^80004000$/ }).waitFor();
});

test("a click on Compare counts, though the edit before it would move the button", async () => {
  const root = model({
    inputs: [info("mask", "float32", ["rows", 1])],
    nodes: [node("Sqrt", ["mask"], ["y"])],
  });
  const { page, view } = await open("model", { viewport: { width: 390, height: 844 } });
  await drop(page, file("root.onnx", root));
  await expectText(view, "figcaption", "float32[1, 1]");
  await view.getByLabel("rows").fill("100");
  const compare = view.getByRole("button", { name: "Compare" });
  await compare.hover();
  const place = await compare.boundingBox();
  // However long the button is held, it stays under the pointer.
  await page.clock.install();
  await page.mouse.down();
  await page.clock.runFor(1000);
  expect(await view.getAttribute("class")).not.toContain("running");
  expect(await compare.boundingBox()).toEqual(place);
  await page.mouse.up();
  await expectText(view, ".trials li:first-child", "The reference");
  expect(await view.locator("figcaption").textContent()).toContain("float32[100, 1]");
});

test("on a narrow phone, tags stay within the picture, and the strongest lies on top", async () => {
  const corners = [0.9, 0, 1.1, 0.2, 0.8, 0, 0.9, 0.6];
  const detector = model({
    inputs: [info("x", "float32", [1, 3, 32, 32])],
    outputs: ["boxes", "scores"],
    initializers: [
      tensor("corners", new Tensor("float32", corners, [1, 2, 4])),
      tensor("chances", new Tensor("float32", [0.9, 0, 0, 0.3], [1, 2, 2])),
    ],
    nodes: [node("Relu", ["corners"], ["boxes"]), node("Relu", ["chances"], ["scores"])],
  });
  const { page, view } = await open("model", { viewport: { width: 320, height: 640 } });
  await drop(
    page,
    file("detector.onnx", detector),
    SEVEN,
    file("signs.names", `strong\n${"very ".repeat(12)}weak`),
  );
  await expectText(view, ".frame span", "strong");
  const frame = await view.locator("[data-kind=boxes] .frame").boundingBox();
  for (const tag of await view.locator(".frame span").all()) {
    const { x, y, width } = await tag.boundingBox();
    expect(Math.min(x - frame.x, y - frame.y, frame.x + frame.width - x - width)).toBeGreaterThan(
      -1,
    );
  }
  const isOnTop = (tag) => {
    tag.scrollIntoView({ block: "center" });
    const { x, y, width, height } = tag.getBoundingClientRect();
    return document.elementFromPoint(x + width / 2, y + height / 2) === tag;
  };
  expect(await view.locator(".frame span", { hasText: "strong" }).evaluate(isOnTop)).toBe(true);
});

if (!existsSync(YOLO)) console.warn(`The test of Darknet is skipped, since ${YOLO} is missing.`);

test.skipIf(!existsSync(YOLO))("a dropped Darknet folder has its person boxed", async () => {
  const { detections, width, height } = await Bun.file(join(YOLO, "detections.json")).json();
  const { page, view } = await open("model");
  await drop(page, YOLO);
  await expectText(view, ".frame li", "person");
  expect(await view.locator(".frame li").allTextContents()).toEqual([
    `person · ${(100 * detections[0].score).toFixed(1)}%`,
  ]);

  const [frame, box] = [
    await view.locator(".frame").boundingBox(),
    await view.locator(".frame li").boundingBox(),
  ];
  const across = (x) => ((x - frame.x) * width) / frame.width;
  const down = (y) => ((y - frame.y) * height) / frame.height;
  const corners = [across(box.x), down(box.y), across(box.x + box.width), down(box.y + box.height)];
  expect(corners).toEqual(detections[0].box.map((corner) => expect.closeTo(corner, 0)));
});
