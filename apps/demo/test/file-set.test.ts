import { expect, test } from "bun:test";
import { FileSet } from "../src/model/file-set.ts";
import { givenFile, partsOf } from "../src/model/files.ts";

/** Adds files together, and gathers the model that they are for. */
function give(set, ...paths) {
  const files = paths.map((path) => givenFile(path, new Blob()));
  set.add(files);
  return set.gather(set.modelFor(files));
}

const pathsOf = (model) => partsOf(model).map(({ path }) => path);

test("weights may come before their cfg", () => {
  const set = new FileSet();
  expect(give(set, "final.weights").missing).toEqual(["its .cfg file"]);
  expect(pathsOf(give(set, "net.cfg"))).toEqual(["net.cfg", "final.weights"]);
});

test("a cfg does not take another network's weights", () => {
  const set = new FileSet();
  set.setOpen(give(set, "a.cfg", "b.weights", "b.cfg", "final.weights"));
  expect(pathsOf(set.open)).toEqual(["a.cfg", "final.weights"]);
  expect(give(set, "c.cfg").missing).toEqual(["its .weights file"]);
});

test("data beside a model is preferred to its namesake in another folder", () => {
  const set = new FileSet();
  const { main } = give(set, "a/model.onnx", "a/model.data", "b/model.data");
  set.setLocations(main, ["./model.data"]);
  expect(pathsOf(set.gather(main))).toEqual(["a/model.onnx", "a/model.data"]);
});

test("the open model's file gives way to its namesake only when that has opened", () => {
  const set = new FileSet();
  set.setOpen(give(set, "model.onnx"));
  const next = give(set, "model.onnx");
  expect(set.files).toHaveLength(2);
  set.setOpen(next);
  expect(set.files).toHaveLength(1);
  expect(set.files[0]).toBe(next.main);
});

test("labels that came with a model are not for a later one", () => {
  const set = new FileSet();
  set.setOpen(give(set, "labels.txt", "a.onnx", "b.onnx"));
  const [labels, , sibling] = set.files;
  expect(set.isLeftBehind(labels, set.gather(sibling))).toBe(false);
  expect(set.isLeftBehind(labels, give(set, "c.onnx"))).toBe(true);
});
