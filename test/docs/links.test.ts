import { expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { inWorkspace } from "../helpers/hosts.ts";
import { PAGES } from "./samples.ts";

const withoutCode = (path) => readFileSync(path, "utf8").replace(/^```[\s\S]*?^```/gm, "");

/** As GitHub makes them. */
function anchorsOf(path) {
  const headings = [...withoutCode(path).matchAll(/^#+ (.+)$/gm)].map(([, text]) =>
    text.toLowerCase(),
  );
  return headings.map((text) => text.replace(/[^\w\- ]/g, "").replaceAll(" ", "-"));
}

test.each(PAGES)("the links of %s lead somewhere", (page) => {
  const path = inWorkspace(page);
  const links = [...withoutCode(path).matchAll(/\]\((?!https?:)([^)\s]+)\)/g)].map(
    ([, link]) => link,
  );
  const isBroken = (link) => {
    const [file, anchor] = link.split("#");
    const target = file ? join(dirname(path), file) : path;
    return !existsSync(target) || (anchor !== undefined && !anchorsOf(target).includes(anchor));
  };
  expect(links.filter(isBroken)).toEqual([]);
});

test.each(PAGES.filter((page) => page.startsWith("packages")))(
  "%s links to no file, as its tarball lacks them",
  (page) => {
    expect(withoutCode(inWorkspace(page)).match(/\]\((?!https?:|#)[^)]+\)/g)).toBeNull();
  },
);

test("the README lists every page of docs/", () => {
  const readme = readFileSync(inWorkspace("README.md"), "utf8");
  expect(PAGES.filter((page) => page.startsWith("docs") && !readme.includes(`(${page})`))).toEqual(
    [],
  );
});
