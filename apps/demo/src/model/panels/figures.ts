import { barChart } from "../../ui/bars.ts";
import { element } from "../../ui/dom.ts";
import { formatPercent } from "../../ui/format.ts";
import { fitLabels, type Labels } from "../labels.ts";
import type { Figure, FoundBox } from "../outputs/figures.ts";

function canvasOf(picture: ImageData, description: string): HTMLCanvasElement {
  const size = { width: `${picture.width}`, height: `${picture.height}` };
  const canvas = element("canvas", { ...size, role: "img", "aria-label": description });
  canvas.getContext("2d")?.putImageData(picture, 0, 0);
  return canvas;
}

/** The style sheet keeps the tag within the picture, and lays a higher score over a lower. */
function outline({ box, score }: FoundBox, { width, height }: ImageData, tag: string): HTMLElement {
  const made = element("li", {}, element("span", {}, tag));
  for (const [index, edge] of ["left", "top", "right", "bottom"].entries()) {
    made.style.setProperty(`--${edge}`, `${box[index] / (index % 2 ? height : width)}`);
  }
  made.style.setProperty("--score", `${Math.round(1e6 * score)}`);
  return made;
}

function frame(picture: ImageData, ...children: HTMLElement[]): HTMLElement {
  const made = element("div", { class: "frame" }, ...children);
  made.style.setProperty("--ratio", `${picture.width / picture.height}`);
  return made;
}

function draw(figure: Figure, nameOf: (label: number) => string): HTMLElement {
  switch (figure.kind) {
    case "boxes": {
      const { picture, boxes } = figure;
      const outlines = boxes.map((box) =>
        outline(box, picture, `${nameOf(box.label)} · ${formatPercent(box.score)}`),
      );
      return frame(picture, canvasOf(picture, "The picture"), element("ul", {}, ...outlines));
    }
    case "classes": {
      const { best, picture } = figure;
      const bars = best.map(({ index, score }) => ({
        label: nameOf(index),
        share: score,
        figure: formatPercent(score),
      }));
      return element(
        "div",
        {},
        picture && frame(picture, canvasOf(picture, "The picture")),
        barChart(bars),
      );
    }
    case "image":
      return frame(figure.picture, canvasOf(figure.picture, "The output as a picture"));
    case "heatmap":
      return canvasOf(figure.picture, "A heat map of the output");
    case "values":
      return element(
        "ol",
        { class: "cells" },
        ...figure.values.map((value) => element("li", {}, value)),
      );
  }
}

export function showFigure(figure: Figure, labels: Labels | undefined): HTMLElement {
  const caption = element("figcaption", {}, element("b", {}, figure.title), " ", figure.caption);
  const hasClasses = figure.kind === "boxes" || figure.kind === "classes";
  const naming =
    hasClasses && labels ? fitLabels(labels, figure.classes, figure.hasBackground) : undefined;
  const drawing = draw(figure, (label) => naming?.names[label] || `class ${label}`);
  const note =
    naming && element("p", { class: naming.isWarning ? "note warning" : "note" }, naming.note);
  return element("figure", { "data-kind": figure.kind }, caption, note, drawing);
}
