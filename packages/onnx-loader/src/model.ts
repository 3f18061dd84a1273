import type { Graph } from "@sardonyx/core";

/** A graph, with what its file says about itself. */
export interface Model extends Graph {
  readonly metadata: {
    readonly irVersion: number;
    /**
     * The version that the model imports of each domain. The key of ai.onnx is the empty string.
     */
    readonly opsets: Readonly<Record<string, number>>;
    /** The exporter's name and version, or empty. */
    readonly producer: string;
    /** The model's `metadata_props`. */
    readonly props: Readonly<Record<string, string>>;
  };
}
