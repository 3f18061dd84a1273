// A click is lost if its button moves between the press and the release, so changes to the layout
// wait for that.

const ENDINGS = ["pointerup", "pointercancel", "contextmenu", "blur"];

let press = Promise.resolve();

document.addEventListener("pointerdown", ({ button, target }) => {
  if (button !== 0 || !(target as Element).closest("button, .button, .switch")) return;
  const listeners = new AbortController();
  press = new Promise((resolve) => {
    for (const type of ENDINGS) {
      addEventListener(type, () => resolve(), { signal: listeners.signal });
    }
  });
  press.then(() => listeners.abort());
});

/** Resolves once no button is held down, and its click has been heard. */
export async function pressEnded(): Promise<void> {
  let awaited: Promise<void>;
  do {
    awaited = press;
    await awaited;
    // The click comes after the release, within the same task.
    await new Promise((resolve) => setTimeout(resolve));
  } while (awaited !== press);
}
