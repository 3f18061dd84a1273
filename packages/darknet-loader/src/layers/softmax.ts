import { Tensor } from "@sardonyx/core";
import { quote } from "@sardonyx/core/plugin";
import type { GraphBuilder } from "../graph-builder.ts";
import type { Section } from "../section.ts";
import { dimsOfShape, type Plan, type Site, sizeOfShape } from "./layer.ts";

/** A tree file has a line "name parent" for each class. Neighbours with one parent are a family. */
function familiesOf(section: Section, lines: readonly string[], classCount: number): number[][] {
  const parents = lines
    .filter((line) => line.trim() !== "")
    .map((line) => {
      const parent = Number.parseInt(line.trim().split(/\s+/)[1], 10);
      if (Number.isNaN(parent)) {
        throw section.invalid(`the tree's line ${quote(line)} is not "name parent"`, "tree");
      }
      return parent;
    });
  if (parents.length !== classCount) {
    throw section.invalid(
      `the tree has ${parents.length} classes, but the layer has ${classCount}`,
      "tree",
    );
  }
  const families: number[][] = [];
  for (const [index, parent] of parents.entries()) {
    if (parent !== parents[index - 1]) families.push([]);
    families.at(-1)?.push(index);
  }
  return families;
}

/** One Softmax serves all the families of a size. */
function softmaxByFamily(
  graph: GraphBuilder,
  logits: string,
  families: readonly number[][],
): string {
  const sizes = [...new Set(families.map(({ length }) => length))];
  const batches = sizes.map((size) => families.filter(({ length }) => length === size).flat());
  const results = batches.map((members, at) => {
    const indices = new Tensor("int64", members, [members.length / sizes[at], sizes[at]]);
    return graph.op("Flatten", [
      graph.op("Softmax", [graph.op("Gather", [logits, indices], { axis: 1 })]),
    ]);
  });
  const places: number[] = [];
  for (const [place, member] of batches.flat().entries()) places[member] = place;
  return graph.op("Gather", [graph.concat(results, 1), places], { axis: 1 });
}

export function softmax({ section, input }: Site): Plan {
  section.refuseUnless({ spatial: 0 });
  const size = sizeOfShape(input);
  const groups = section.count("groups", 1);
  const temperature = section.number("temperature", 1);
  const tree = section.text("tree");
  if (size % groups !== 0) {
    throw section.invalid(`groups=${groups} does not divide its ${size} inputs`, "groups");
  }
  if (temperature === 0) throw section.invalid("temperature must not be 0", "temperature");
  return {
    shape: input,
    build({ graph, inputs: [x], treeLines }) {
      const logits = graph.scale(x, 1 / temperature);
      if (tree === undefined) {
        return graph.reshape(
          graph.op("Softmax", [graph.reshape(logits, [groups, size / groups])]),
          dimsOfShape(input),
        );
      }
      if (!treeLines) {
        throw section.invalid(
          `it needs the file ${quote(tree)}; pass it as the option "tree" (--tree)`,
          "tree",
        );
      }
      const families = familiesOf(section, treeLines, size);
      return graph.reshape(
        softmaxByFamily(graph, graph.op("Flatten", [logits]), families),
        dimsOfShape(input),
      );
    },
  };
}
