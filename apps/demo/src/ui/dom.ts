export type Child = Node | string | false | undefined;

export function find<Found extends Element = HTMLElement>(
  root: ParentNode,
  selector: string,
): Found {
  const found = root.querySelector<Found>(selector);
  if (!found) throw new Error(`The page has no ${selector}.`);
  return found;
}

/**
 * Replaces the children. Strings become text and never markup, so names from a model are safe here.
 */
export function fill<Parent extends Element>(parent: Parent, ...children: Child[]): Parent {
  parent.replaceChildren(...children.filter((child) => child !== false && child !== undefined));
  return parent;
}

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Record<string, string> = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return fill(made, ...children);
}

export function table(headings: readonly string[], rows: readonly Child[][]): HTMLTableElement {
  const head = element(
    "tr",
    {},
    ...headings.map((heading) => element("th", { scope: "col" }, heading)),
  );
  const body = element("tbody");
  for (const cells of rows) {
    body.append(element("tr", {}, ...cells.map((cell) => element("td", {}, cell))));
  }
  return element("table", {}, element("thead", {}, head), body);
}

export function prefersStillness(): boolean {
  return matchMedia("(prefers-reduced-motion: reduce)").matches;
}

export function nextFrame(): Promise<number> {
  return new Promise(requestAnimationFrame);
}

/**
 * Call it before `leaving` is hidden or removed, or else the keyboard would start again from the
 * top of the page.
 */
export function passFocus(leaving: Element, heir: HTMLElement): void {
  if (leaving.contains(document.activeElement)) heir.focus({ preventScroll: true });
}
