import type { Options } from "tsup";

/**
 * The bundle settings that all packages share. Declarations come from `tsc`: tsup's crash with
 * TypeScript 7.
 */
export function library(entry: Options["entry"], overrides: Options = {}): Options {
  return {
    entry,
    format: "esm",
    target: "es2022",
    platform: "neutral",
    splitting: true,
    clean: true,
    silent: true,
    removeNodeProtocol: false,
    // "#name" imports stay as they are, so that the user's host or bundler picks by export
    // condition.
    external: [/^node:/, /^#/],
    ...overrides,
  };
}
