import type { GraphBuilder } from "../graph-builder.ts";
import type { Header } from "../header.ts";
import type { Head } from "../heads/head.ts";
import type { Section } from "../section.ts";

/** Of one image. In the graph every layer's output is [batch, channels, height, width]. */
export interface Shape {
  readonly channels: number;
  readonly height: number;
  readonly width: number;
  /** Set by `[connected]`: as the network's output, it has no height and width. */
  readonly isVector?: boolean;
}

/** What a layer is planned from. */
export interface Site {
  readonly section: Section;
  /** The shape of the previous layer, or of the network's input. */
  readonly input: Shape;
  readonly earlier: readonly Layer[];
}

/** What a layer is built from, once the weights are known to fit. */
interface Materials {
  readonly graph: GraphBuilder;
  /** The outputs of the layer's `sources`. */
  readonly inputs: readonly string[];
  /** The layer's own part of the weights file, or that of the layer whose weights it shares. */
  readonly weights: Float32Array;
  readonly header: Header;
  readonly treeLines?: readonly string[];
}

export interface Kernel {
  /** Filters, channels in a group, height and width. */
  readonly dims: readonly number[];
  readonly normalisation: Normalisation;
  readonly isFlipped: boolean;
  /** The layer whose part of the file holds it. */
  readonly owner: number;
}

/** Whether a layer has batch normalisation, and whether its statistics are in the file. */
export type Normalisation = "none" | "stored" | "initial";

export interface Plan {
  readonly shape: Shape;
  /** The layers that it reads. Left out: the previous one. The network's input is -1. */
  readonly sources?: readonly number[];
  /** How many floats it takes from the weights file. */
  readonly weightCount?: number;
  readonly kernel?: Kernel;
  readonly head?: Head;
  /** Adds its nodes, and returns its output. */
  build(materials: Materials): string;
}

export interface Layer extends Plan {
  readonly section: Section;
  readonly sources: readonly number[];
  readonly weightCount: number;
  /** Whether `dontload` leaves it without the weights that it needs. */
  readonly isUntrained: boolean;
}

export function sizeOfShape({ channels, height, width }: Shape): number {
  return channels * height * width;
}

export function dimsOfShape({ channels, height, width }: Shape): number[] {
  return [channels, height, width];
}

/** In the order of Darknet's own log. */
export function describeShape({ channels, height, width }: Shape): string {
  return `${width} x ${height} x ${channels}`;
}
