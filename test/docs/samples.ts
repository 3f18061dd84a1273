// Finds the code samples of a Markdown page. A comment on the line before one says how it is
// checked:
//
//   (no comment)                   It is run, and must succeed.
//   <!-- sample: continues -->     It is run as the rest of the sample before it.
//   <!-- sample: serves URL -->    It is left running, once the URL answers, until the next
//                                  such sample or the page's end.
//   <!-- sample: from PATH -->     It is an excerpt: each of its lines is in that file, which
//                                  CI runs.
//   <!-- sample: run by PATH -->   It needs a fresh machine or another host, and that part
//                                  of CI does what it shows.

import { inWorkspace } from "../helpers/hosts.ts";

export const PAGES = ["README.md", "docs/*.md", "{packages,apps}/*/README.md"].flatMap((pattern) =>
  [...new Bun.Glob(pattern).scanSync(inWorkspace(""))].sort(),
);

const FENCE = /^(?:<!-- sample: (.+) -->\n+)?```(\w*)\n([\s\S]*?)^```$/gm;
const DIRECTIVE = /^(continues|serves|from|run by) ?(.*)$/;
/** Output, data and configuration. */
const NOT_CODE = ["", "text", "json", "yaml", "ini"];

export function findSamples(markdown) {
  const samples = [];
  for (const match of markdown.matchAll(FENCE)) {
    const [, comment, language, code] = match;
    if (NOT_CODE.includes(language)) continue;
    const line = markdown.slice(0, match.index).split("\n").length;
    if (comment && !DIRECTIVE.test(comment)) {
      throw new Error(`line ${line}: "${comment}" is no way to check a sample`);
    }
    const [, check = "run", target] = DIRECTIVE.exec(comment ?? "") ?? [];
    if (check === "continues") samples.at(-1).code += code;
    else samples.push({ line, language, code, check, target });
  }
  return samples;
}
