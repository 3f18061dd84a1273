// Patterns run as automata, in time that is linear in the text. RE2 promises that, and a RegExp,
// which backtracks, would hang on a pattern such as `(a+)+b`.

/**
 * Whether a zero-width assertion holds between two characters. Beyond the text's ends, a character
 * is "".
 */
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
  return {
    build: (next) => parts.reduceRight((rest, part) => part.build(rest), next),
    ...measure(parts),
  };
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
  /** The text that it was compiled from. */
  source = "";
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
      for (const { takes, next } of close(states, before, character)) {
        if (takes?.(character)) following.add(next[0]);
      }
      if (following.size === 0) return false;
      states = following;
      before = character;
    }
    return close(states, before, "").has(this.#end);
  }

  /** The leftmost match that starts at `from` or later, and of those the longest. */
  find(characters: readonly string[], from: number): { start: number; end: number } | undefined {
    let found: { start: number; end: number } | undefined;
    // The states of each match under way, by where it began. A state belongs to the earliest that
    // has reached it.
    let attempts = new Map<number, Set<State>>();
    for (let at = from; at <= characters.length && (!found || attempts.size > 0); at++) {
      if (!found) attempts.set(at, new Set([this.#start]));
      const character = characters[at] ?? "";
      const claimed = new Set<State>();
      const continued = new Map<number, Set<State>>();
      for (const [start, states] of attempts) {
        const following = new Set<State>();
        for (const state of close(states, characters[at - 1] ?? "", character)) {
          if (!claimed.has(state) && state.takes?.(character)) following.add(state.next[0]);
          claimed.add(state);
        }
        if (following.size > 0) continued.set(start, following);
        if (!states.has(this.#end)) continue;
        found = { start, end: at };
        break;
      }
      attempts = continued;
    }
    return found;
  }
}

/**
 * Adds the states that are reached without consuming a character. Iteration visits the added ones
 * too.
 */
function close(states: Set<State>, before: string, after: string): Set<State> {
  for (const { takes, holds, next } of states) {
    if (!takes && (!holds || holds(before, after))) for (const state of next) states.add(state);
  }
  return states;
}
