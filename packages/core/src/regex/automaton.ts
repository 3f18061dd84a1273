// Patterns run as automata, in time that is linear in the text. RE2 promises that, and a RegExp, which backtracks,
// would hang on a pattern such as `(a+)+b`.

/** Whether a zero-width assertion holds between two characters. Beyond the text's ends, a character is "". */
export type Assertion = (before: string, after: string) => boolean;

interface State {
  /** The characters that it consumes. A state without this leads on at once. */
  readonly takes?: (character: string) => boolean;
  readonly holds?: Assertion;
  readonly next: State[];
}

/** A part of a pattern. */
export interface Fragment {
  /** Makes its states, which lead to `next`, and returns the first. */
  build(next: State): State;
  /** About how many states that makes. */
  readonly size: number;
  /** How often its innermost part is copied by counted repetitions. */
  readonly copies: number;
}

export function single(test: Pick<State, "takes" | "holds">): Fragment {
  return { build: (next) => ({ ...test, next: [next] }), size: 1, copies: 1 };
}

function measure(parts: readonly Fragment[]): Pick<Fragment, "size" | "copies"> {
  return {
    size: parts.reduce((sum, { size }) => sum + size, 1),
    copies: parts.reduce((most, { copies }) => Math.max(most, copies), 1),
  };
}

export function allOf(parts: readonly Fragment[]): Fragment {
  return { build: (next) => parts.reduceRight((rest, part) => part.build(rest), next), ...measure(parts) };
}

export function anyOf(parts: readonly Fragment[]): Fragment {
  return { build: (next) => ({ next: parts.map((part) => part.build(next)) }), ...measure(parts) };
}

/** `most` may be infinite. */
export function repeated(part: Fragment, least: number, most: number): Fragment {
  const isEndless = most === Number.POSITIVE_INFINITY;
  const count = isEndless ? Math.max(least, 1) : most;
  const build = (next: State) => {
    let first = next;
    for (let copy = count; copy > 0; copy--) {
      const after: State = { next: [first] };
      first = part.build(after);
      if (isEndless && copy === count) after.next.push(first);
      if (copy > least) first = { next: [first, next] };
    }
    return first;
  };
  return { build, size: 1 + count * (part.size + 1), copies: part.copies * Math.max(count, 1) };
}

export class Automaton {
  readonly #end: State = { next: [] };
  readonly #start: State;

  constructor(pattern: Fragment) {
    this.#start = pattern.build(this.#end);
  }

  /** Whether the whole text matches. */
  matches(text: string): boolean {
    let states = new Set([this.#start]);
    let before = "";
    for (const character of text) {
      const following = new Set<State>();
      for (const { takes, next } of close(states, before, character)) if (takes?.(character)) following.add(next[0]);
      if (following.size === 0) return false;
      states = following;
      before = character;
    }
    return close(states, before, "").has(this.#end);
  }
}

/** Adds the states that are reached without consuming a character. Iteration visits the added ones too. */
function close(states: Set<State>, before: string, after: string): Set<State> {
  for (const { takes, holds, next } of states) {
    if (!takes && (!holds || holds(before, after))) for (const state of next) states.add(state);
  }
  return states;
}
