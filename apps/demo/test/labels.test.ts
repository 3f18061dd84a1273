import { expect, test } from "bun:test";
import { givenFile } from "../src/model/files.ts";
import { fitLabels, readLabels } from "../src/model/labels.ts";

test.each([
  ["as many as the classes", "cat\r\ndog\r\n\r\n", 2, false, ["cat", "dog"]],
  ["a stray blank line", "cat\n\ndog", 2, false, ["cat", "dog"]],
  ["a class without a name", "\ncat\ndog", 3, false, ["", "cat", "dog"]],
  ["a background that the model lacks", "__background__\ncat\ndog", 2, false, ["cat", "dog"]],
  ["no background, which the model has", "cat\ndog", 3, true, ["background", "cat", "dog"]],
  ["an unknown number of classes", "cat\n\ndog", undefined, false, ["cat", "", "dog"]],
  ["too many", "cat\ndog\nfox", 2, false, []],
  ["too few", "cat\ndog", 3, false, []],
])("labels: %s", async (_, text, classes, hasBackground, names) => {
  const naming = fitLabels(
    await readLabels(givenFile("pets.txt", new Blob([text]))),
    classes,
    hasBackground,
  );
  expect(naming.names).toEqual(names);
  expect(naming.note).toContain("pets.txt");
  expect(naming.isWarning ?? false).toBe(names.length === 0);
});
