import { expect, test } from "bun:test";
import { givenFile } from "../src/model/files.ts";
import { load } from "../src/model/load.ts";

const file = (path, contents) => givenFile(path, new Blob([contents]));

test("a Darknet network asks for the tree that it names, and opens with it", async () => {
  const main = file(
    "net.cfg",
    "[net]\nwidth=1\nheight=1\nchannels=2\n[softmax]\ntree=data/pets.tree\n",
  );
  const files = { main, weights: file("net.weights", Int32Array.of(0, 1, 0, 0)), named: new Map() };
  expect(await load(files, () => {})).toEqual({ locations: ["data/pets.tree"] });
  files.named.set("data/pets.tree", file("pets.tree", "cat -1\ndog -1\n"));
  expect((await load(files, () => {})).outputs).toHaveLength(1);
});
