// What a model is made of, and where its nodes run.
import type { NodeExplanation, ValueInfo } from "@sardonyx/core";
import { BACKEND_LABELS, type BackendName } from "../../runtime/names.ts";
import { element, table } from "../../ui/dom.ts";
import { formatCount } from "../../ui/format.ts";
import type { Summary } from "../engine.ts";
import type { ModelFiles } from "../files.ts";
import { totals } from "../totals.ts";

/** Laying out more rows than this would stall the page. */
const MOST_ROWS = 2000;

function countChips(names: readonly string[]): HTMLElement {
  const chips = totals(names.map((name) => [name, 1])).map(([name, count]) =>
    element("li", {}, name, " ", element("b", {}, formatCount(count))),
  );
  return element("ul", { class: "chips" }, ...chips);
}

function labelOf(backend: string): string {
  return BACKEND_LABELS[backend as BackendName] ?? backend;
}

export function describeModel(
  { weights }: ModelFiles,
  { metadata, operators, parameters }: Summary,
): string {
  const format = weights ? "Darknet" : "ONNX";
  const origin =
    format === "ONNX"
      ? [metadata.opsets[""] && `opset ${metadata.opsets[""]}`, metadata.producer]
      : [];
  const sizes = [formatCount(operators.length, "node"), formatCount(parameters, "parameter")];
  return [format, ...origin, ...sizes].filter(Boolean).join(" · ");
}

export function showStructure({ inputs, outputs, operators, warnings }: Summary): HTMLElement[] {
  const list = (values: readonly ValueInfo[]) => {
    const pairs = values.flatMap(({ name, type = "", dims }) => [
      element("dt", {}, name),
      element("dd", {}, dims ? `${type}[${dims.join(", ")}]` : type),
    ]);
    return element("dl", {}, ...pairs);
  };
  return [
    ...warnings.map((warning) => element("p", { class: "note" }, `Warning: ${warning}`)),
    element("h3", {}, "Inputs"),
    list(inputs),
    element("h3", {}, "Outputs"),
    list(outputs),
    element("h3", {}, "Operators"),
    countChips(operators),
  ];
}

export function showPlacement(nodes: readonly NodeExplanation[]): HTMLElement[] {
  const rows = nodes.slice(0, MOST_ROWS).map(({ node, operator, backend, declined }) => {
    const reasons = declined.map((refusal) =>
      element("small", {}, `Not ${labelOf(refusal.backend)}: ${refusal.reason}`),
    );
    return [node, operator, element("span", {}, labelOf(backend), ...reasons)];
  });
  const shown = nodes.length > MOST_ROWS ? ` The first ${formatCount(MOST_ROWS)} are listed.` : "";
  const scroller = { class: "scroller", tabindex: "0", role: "group", "aria-label": "Nodes" };
  return [
    element(
      "p",
      { class: "note" },
      `${formatCount(nodes.length, "node")} after folding and fusing.${shown}`,
    ),
    countChips(nodes.map(({ backend }) => labelOf(backend))),
    element("div", scroller, table(["Node", "Operator", "Backend"], rows)),
  ];
}
