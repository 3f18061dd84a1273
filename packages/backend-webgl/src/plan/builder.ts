import type { Tensor } from "@sardonyx/core";
import type { Node } from "@sardonyx/core/plugin";
import type { Shader, Uniforms } from "../gl/programs.ts";
import type { Storage, View } from "./view.ts";
import { constantView, type Weights } from "./weights.ts";

export interface Draw {
  readonly shader: Shader;
  readonly target: Storage;
  /** By their names in the shader. */
  readonly textures: Readonly<Record<string, View>>;
  readonly uniforms: Uniforms;
  /** How often one invocation loops, if that grows with the shapes. */
  readonly turns?: number;
}

/** The draws of nodes that were fused. */
export interface DrawGroup {
  readonly nodes: readonly Node[];
  readonly draws: Draw[];
}

/** A small dense value that is read at the end of a run, to find what a shader cannot throw. */
export interface Inspection {
  readonly node: Node;
  readonly view: View;
  inspect(tensor: Tensor): void;
}

/** Collects what kernels draw for one set of shapes. */
export class PlanBuilder {
  readonly weights: Weights;
  readonly groups: DrawGroup[] = [];
  readonly inspections: Inspection[] = [];
  /** Constants that only this plan reads. */
  readonly tables: Storage[] = [];
  readonly shaders = new Map<string, Shader>();

  constructor(weights: Weights) {
    this.weights = weights;
  }

  get #group(): DrawGroup {
    return this.groups[this.groups.length - 1];
  }

  beginGroup(nodes: readonly Node[]): void {
    this.groups.push({ nodes, draws: [] });
  }

  draw(draw: Draw): void {
    this.expect(draw.shader);
    if (draw.target.texels > 0) this.#group.draws.push(draw);
  }

  /**
   * Names a shader that other shapes would draw with here. It is compiled now, so that they wait
   * for none.
   */
  expect(shader: Shader): void {
    this.shaders.set(shader.key, shader);
  }

  table(tensor: Tensor): View {
    const view = constantView(tensor);
    this.tables.push(view.storage);
    return view;
  }

  inspect(view: View, inspect: (tensor: Tensor) => void): void {
    this.inspections.push({ node: this.#group.nodes[0], view, inspect });
  }
}
