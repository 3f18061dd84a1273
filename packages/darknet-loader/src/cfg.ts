import { SardonyxError } from "@sardonyx/core";
import { quote } from "@sardonyx/core/plugin";
import { identifyMistake } from "@sardonyx/onnx-loader/proto";
import { type Entry, Section } from "./section.ts";

export interface Cfg {
  readonly net: Section;
  readonly layers: readonly Section[];
}

function invalid(message: string): SardonyxError {
  return new SardonyxError("INVALID_MODEL", message);
}

/** Bytes that are not UTF-8 can only be in comments, so they do no harm. */
export function linesOf(bytes: Uint8Array): string[] {
  return new TextDecoder().decode(new Uint8Array(bytes)).split(/\r\n?|\n/);
}

/** What a file is, if its first bytes tell more than that it is text. */
function identify(bytes: Uint8Array): string | undefined {
  if (bytes.subarray(0, 512).includes(0)) {
    return "binary or UTF-16; give the cfg before the weights, and save it as UTF-8";
  }
  const mistake = identifyMistake(bytes);
  return mistake && /^(plain|JSON) text/.test(mistake) ? undefined : mistake;
}

export function parseCfg(bytes: Uint8Array, onWarning: (message: string) => void): Cfg {
  const mistake = identify(bytes);
  if (mistake) throw invalid(`This is not a Darknet cfg. The file is ${mistake}.`);

  const sections: Section[] = [];
  let entries: Map<string, Entry> | undefined;
  for (const [index, written] of linesOf(bytes).entries()) {
    const line = index + 1;
    const text = written.replace(/[#;].*|\s/gs, "");
    if (text === "") continue;
    const [, type] = /^\[(.*)\]$/.exec(text) ?? [];
    const [, key, value] = /^([^=[]+)=(.*)$/.exec(text) ?? [];
    if (!entries && type !== "net" && type !== "network") {
      throw invalid(
        `This is not a Darknet cfg: it must begin with [net], but line ${line} is ${quote(written)}.`,
      );
    }
    if (type !== undefined) {
      entries = new Map();
      sections.push(new Section(type, line, sections.length - 1, entries, onWarning));
    } else if (key === undefined) {
      throw invalid(
        `Line ${line} of the cfg is neither a [section] nor a key=value: ${quote(written)}.`,
      );
    } else if (!entries?.has(key)) entries?.set(key, { value, line });
  }
  const [net, ...layers] = sections;
  if (layers.length === 0) throw invalid("The cfg has no layers.");
  return { net, layers };
}
