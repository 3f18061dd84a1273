import { expect, test } from "bun:test";
import { rmSync } from "node:fs";
import { info, model, node } from "../../../packages/onnx-loader/test/onnx-writer.ts";
import { drop, expectAlert, useDemo } from "./demo.ts";
import { useFiles } from "./fixtures.ts";

const open = useDemo();
const file = useFiles();

test("messages are in the page's words, and advise only what the page offers", async () => {
  const prepare = (context) => context.route("**/*.onnx", (route) => route.abort());
  const { page, view } = await open("model", { prepare });
  await view.getByRole("button", { name: "flow.onnx" }).click();
  await expectAlert(view, "Check your connection");

  const inputs = [info("x", "float32", ["side"])];
  const unknown = file(
    "unknown.onnx",
    model({ inputs, nodes: [node("NoSuchOperator", ["x"], ["y"])] }),
  );
  await drop(page, unknown);
  expect(await expectAlert(view, "NoSuchOperator")).not.toContain("register");

  const nodes = [node("Einsum", ["x", "x", "x"], ["y"], { equation: "i,j,k->ijk" })];
  await drop(page, file("cube.onnx", model({ inputs, nodes })));
  await view.locator("figcaption", { hasText: "float32[1, 1, 1]" }).waitFor();
  await view.getByLabel("side").fill("2000");
  await page.keyboard.press("Enter");
  expect(await expectAlert(view, "Use smaller inputs")).not.toContain("memoryLimit");

  rmSync(unknown);
  await view.getByRole("button", { name: "Use unknown.onnx" }).click();
  await expectAlert(view, "If it was moved or changed, give it again.");
});
