// A shader gets only the library's functions that it calls, since a compiler checks all that it is
// given.

import { CONVERSIONS, FLOATS } from "./floats.ts";
import { integerLibrary } from "./integers.ts";
import { exponentials, trigonometry } from "./maths.ts";

/** See `gpu/faults.ts`. */
const FAULTS = /* wgsl */ `
fn reportFault(value: vec2u, size: i32) {
  if (atomicExchange(&faults[0], 1u) != 0u) { return; }
  atomicStore(&faults[1], u32(u.check));
  atomicStore(&faults[2], value.x);
  atomicStore(&faults[3], value.y);
  atomicStore(&faults[4], u32(size));
}

// The entry that an index names on an axis of this size. A negative one counts from the end.
fn checkedIndex(index: vec2u, size: i32) -> i32 {
  let entry = select(index, add_i64(index, widen_i32(size)), isNegative_i64(index));
  if (less_u64(entry, widen_i32(size))) { return i32(entry.x); }
  reportFault(index, size);
  return 0;
}
`;

let declarations: Map<string, string> | undefined;

/** A declaration starts at the start of a line. */
function indexLibrary(): Map<string, string> {
  const text = [integerLibrary(), FLOATS, CONVERSIONS, exponentials(), trigonometry(), FAULTS].join(
    "",
  );
  const pieces = text.replace(/^ *\/\/.*\n/gm, "").split(/^(?=fn |const )/m);
  return new Map(pieces.map((piece) => [piece.match(/^\w+ (\w+)/)?.[1] ?? "", piece]));
}

function namesIn(code: string): string[] {
  return code.match(/\b[A-Za-z]\w*(?=\()|\b[A-Z]\w+/g) ?? [];
}

export function withLibrary(code: string): string {
  declarations ??= indexLibrary();
  const parts = [code];
  const wanted = new Set(namesIn(code));
  // The loop also visits what it adds.
  for (const name of wanted) {
    const declaration = declarations.get(name);
    if (!declaration) continue;
    parts.push(declaration);
    for (const inner of namesIn(declaration)) wanted.add(inner);
  }
  return parts.join("\n");
}
