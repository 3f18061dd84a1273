/** How one field of a command lies in memory. Every field is made of 32-bit words. */
export type Field =
  | "int"
  | "float"
  /**
   * An address: a slot of the run's frame and a byte offset, so that a plan holds wherever its
   * memory lies.
   */
  | "ref"
  | { readonly struct: string; readonly fields: Fields }
  | { readonly each: Field; readonly length: number };

export type Fields = Readonly<Record<string, Field>>;

/** What TypeScript gives for a field. An array may be shorter than its field; the rest is zero. */
export type ValueOf<F extends Field, Ref> = F extends "int"
  ? number | boolean
  : F extends "float"
    ? number
    : F extends "ref"
      ? Ref | undefined
      : F extends { readonly fields: infer Inner extends Fields }
        ? { readonly [Name in keyof Inner]: ValueOf<Inner[Name], Ref> }
        : F extends { readonly each: infer Item extends Field }
          ? readonly ValueOf<Item, Ref>[]
          : never;

/** Where the generated writers put a command. */
export interface Words {
  readonly ints: Int32Array;
  readonly floats: Float32Array;
  setRef(position: number, ref: unknown): void;
}

export function struct<const F extends Fields>(
  name: string,
  fields: F,
): { struct: string; fields: F } {
  return { struct: name, fields };
}

export function array<const F extends Field>(each: F, length: number): { each: F; length: number } {
  return { each, length };
}

export function wordsIn(field: Field): number {
  if (typeof field === "string") return field === "ref" ? 2 : 1;
  if ("each" in field) return field.length * wordsIn(field.each);
  return Object.values(field.fields).reduce((sum, inner) => sum + wordsIn(inner), 0);
}

/** The word at which each field of a struct starts. */
export function offsetsIn<F extends Fields>(fields: F): Record<keyof F, number> {
  let end = 0;
  const offsets = Object.entries(fields).map(([name, field]) => {
    end += wordsIn(field);
    return [name, end - wordsIn(field)];
  });
  return Object.fromEntries(offsets);
}
