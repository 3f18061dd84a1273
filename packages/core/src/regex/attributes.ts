// Patterns are compiled with the model, so that a bad one is found then.

import type { AttributeSpec } from "../graph/attributes.ts";
import { Automaton } from "./automaton.ts";
import { compilePattern } from "./parse.ts";

function parse(given: unknown): Automaton | undefined {
  if (given instanceof Automaton) return given;
  return typeof given === "string" ? compilePattern(given) : undefined;
}

export const pattern: AttributeSpec<Automaton> = { expected: "a string", parse };

export const patterns: AttributeSpec<readonly Automaton[]> = {
  expected: "a list of strings",
  parse(given) {
    const compiled = Array.isArray(given) ? given.map(parse) : undefined;
    return compiled?.every((automaton) => automaton !== undefined) ? compiled : undefined;
  },
};
