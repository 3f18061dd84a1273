// Shows the view that the address names, and starts each one when it is first seen.
import { startDigit } from "./digit/view.ts";
import { startFlow } from "./flow/view.ts";
import { acceptDrops } from "./model/drop.ts";
import { ModelView } from "./model/view.ts";
import { startSearch } from "./search/view.ts";
import { find } from "./ui/dom.ts";

const sections = [...document.querySelectorAll<HTMLElement>("[data-view]")];
const links = [...document.querySelectorAll<HTMLAnchorElement>("nav a")];

const unstarted = new Map([
  ["flow", startFlow],
  ["digit", startDigit],
  ["search", startSearch],
]);

function showView(): void {
  const shown = sections.find(({ dataset }) => `#${dataset.view}` === location.hash) ?? sections[0];
  const name = shown.dataset.view as string;
  for (const section of sections) section.hidden = section !== shown;
  for (const link of links) {
    const isCurrent = link.hash === `#${name}`;
    link.ariaCurrent = isCurrent ? "page" : null;
    if (isCurrent) document.title = `${link.textContent} · Sardonyx`;
  }
  unstarted.get(name)?.(shown);
  unstarted.delete(name);
}

// Files may be dropped on any view, so this one is ready from the start.
const modelView = new ModelView(find(document, "[data-view=model]"));
acceptDrops((files) => {
  location.hash = "model";
  modelView.take(files);
});

addEventListener("hashchange", showView);
showView();
