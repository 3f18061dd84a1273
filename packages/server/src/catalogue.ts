import { quote } from "@sardonyx/core/plugin";
import type { Endpoint } from "./endpoint.ts";
import { invalid } from "./options.ts";
import { describePorts } from "./protocol/signature.ts";
import { Refusal } from "./refusal.ts";

/** The served models, by name and version. */
export class Catalogue {
  /** Lowest version first. */
  readonly #byName = new Map<string, Endpoint[]>();

  constructor(endpoints: readonly Endpoint[]) {
    const { compare } = new Intl.Collator("en", { numeric: true });
    for (const endpoint of endpoints.toSorted((a, b) => compare(a.version, b.version))) {
      const { name, version } = endpoint;
      if (this.#versionsOf(name).includes(version)) {
        throw invalid(`There are two models named ${quote(name)} with version ${quote(version)}.`);
      }
      this.#byName.set(name, [...(this.#byName.get(name) ?? []), endpoint]);
    }
  }

  /** Without a version, the highest. */
  find(name: string, version: string | undefined): Endpoint {
    const versions = this.#byName.get(name);
    if (!versions) {
      const known = [...this.#byName.keys()].map(quote).join(", ");
      throw new Refusal(404, `There is no model ${quote(name)}. The server has ${known}.`);
    }
    if (version === undefined) return versions[versions.length - 1];
    const found = versions.find((endpoint) => endpoint.version === version);
    if (found) return found;
    const known = this.#versionsOf(name).map(quote).join(", ");
    throw new Refusal(
      404,
      `Model ${quote(name)} has no version ${quote(version)}. It has ${known}.`,
    );
  }

  /** The protocol's model metadata. */
  describe({ name, signature }: Endpoint): object {
    return {
      name,
      versions: this.#versionsOf(name),
      platform: "onnx_onnxv1",
      inputs: describePorts(signature.inputs),
      outputs: describePorts(signature.outputs),
    };
  }

  #versionsOf(name: string): string[] {
    return this.#byName.get(name)?.map(({ version }) => version) ?? [];
  }
}
