import type { Arguments, Flags } from "./arguments.ts";

export interface Report {
  /** What `--json` prints. */
  readonly json: unknown;
  /** What is printed otherwise. */
  readonly lines: readonly string[];
  readonly failed?: boolean;
}

export interface Command {
  readonly name: string;
  readonly summary: string;
  /** What follows the command's name, such as `MODEL [INPUT...]`. */
  readonly operands: string;
  readonly details: readonly string[];
  /** Besides those that every command has. */
  readonly flags: Flags;
  execute(args: Arguments): Promise<Report>;
}
