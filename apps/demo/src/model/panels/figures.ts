import { barChart } from "../../ui/bars.ts";
import { element } from "../../ui/dom.ts";
import { formatPercent } from "../../ui/format.ts";
import type { Figure, FoundBox } from "../outputs/figures.ts";

/** A tag stands on its box, unless less than this share of the picture is left above it. */
const TAG_ROOM = 0.07;

function canvasOf(picture: ImageData, description: string): HTMLCanvasElement {
  const size = { width: `${picture.width}`, height: `${picture.height}` };
  const canvas = element("canvas", { ...size, role: "img", "aria-label": description });
  canvas.getContext("2d")?.putImageData(picture, 0, 0);
  return canvas;
}

function outline(
  { box: [left, top, right, bottom] }: FoundBox,
  { width, height }: ImageData,
  tag: string,
): HTMLElement {
  const made = element("li", { class: top / height < TAG_ROOM ? "at-top" : "" }, element("span", {}, tag));
  const insets = [top / height, 1 - right / width, 1 - bottom / height, left / width];
  made.style.inset = insets.map((share) => `${100 * share}%`).join(" ");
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
      const outlines = boxes.map((box) => outline(box, picture, `${nameOf(box.label)} · ${formatPercent(box.score)}`));
      return frame(picture, canvasOf(picture, "The picture"), element("ul", {}, ...outlines));
    }
    case "classes": {
      const { best, picture } = figure;
      const bars = best.map(({ index, score }) => ({
        label: nameOf(index),
        share: score,
        figure: formatPercent(score),
      }));
      return element("div", {}, picture && frame(picture, canvasOf(picture, "The picture")), barChart(bars));
    }
    case "image":
      return frame(figure.picture, canvasOf(figure.picture, "The output as a picture"));
    case "heatmap":
      return canvasOf(figure.picture, "A heat map of the output");
    case "values":
      return element("ol", { class: "cells" }, ...figure.values.map((value) => element("li", {}, value)));
  }
}

export function showFigure(figure: Figure, labels: readonly string[]): HTMLElement {
  const caption = element("figcaption", {}, element("b", {}, figure.title), " ", figure.caption);
  const drawing = draw(figure, (label) => labels[label] ?? `class ${label}`);
  return element("figure", { "data-kind": figure.kind }, caption, drawing);
}
