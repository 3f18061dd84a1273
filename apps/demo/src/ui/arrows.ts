const ARROWS: Record<string, readonly [across: number, down: number]> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

/** Has the arrow keys move something by `step`, in place of scrolling the page. */
export function onArrows(
  target: GlobalEventHandlers,
  step: number,
  move: (across: number, down: number) => void,
): void {
  target.addEventListener("keydown", (event) => {
    const arrow = ARROWS[event.key];
    if (!arrow || event.altKey || event.metaKey) return;
    event.preventDefault();
    move(arrow[0] * step, arrow[1] * step);
  });
}
