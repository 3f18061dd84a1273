import { onArrows } from "../ui/arrows.ts";
import { find } from "../ui/dom.ts";

/** The square in the middle of the pad runs from 0 to 100 across and down. */
export interface Point {
  readonly x: number;
  readonly y: number;
}

export type Stroke = readonly Point[];

const SIDE = 100;
const KEY_STEP = 5;

/** A square to draw on, with a pointer, or with the arrow keys and the space bar. */
export class Pad {
  #strokes: Point[][] = [];
  #pen: Point = { x: 30, y: 25 };
  #isPenDown = false;
  readonly #surface: SVGSVGElement;
  readonly #onChange: () => void;

  /**
   * `onTouch` hears that the user is about to draw, and `onChange` that the strokes have changed.
   */
  constructor(surface: SVGSVGElement, onTouch: () => void, onChange: () => void) {
    this.#surface = surface;
    this.#onChange = onChange;

    surface.onpointerdown = (event) => {
      if (event.button !== 0 || !event.isPrimary) return;
      onTouch();
      surface.setPointerCapture(event.pointerId);
      this.press(this.#pointOf(event));
    };
    surface.onpointermove = (event) => {
      if (surface.hasPointerCapture(event.pointerId)) this.moveTo(this.#pointOf(event));
    };
    surface.onlostpointercapture = () => this.lift();

    onArrows(surface, KEY_STEP, (across, down) => {
      const within = (value: number) => Math.max(0, Math.min(value, SIDE));
      this.moveTo({ x: within(this.#pen.x + across), y: within(this.#pen.y + down) });
    });
    surface.onkeydown = (event) => {
      if (event.key !== " ") return;
      event.preventDefault();
      if (event.repeat) return;
      onTouch();
      if (this.#isPenDown) this.lift();
      else this.press(this.#pen);
    };
  }

  get strokes(): readonly Stroke[] {
    return this.#strokes;
  }

  press({ x, y }: Point): void {
    this.#isPenDown = true;
    this.#strokes.push([{ x, y }]);
    this.moveTo({ x, y });
  }

  moveTo({ x, y }: Point): void {
    this.#pen = { x, y };
    find(this.#surface, "circle").setAttribute(
      "transform",
      `translate(${this.#pen.x} ${this.#pen.y})`,
    );
    if (!this.#isPenDown) return;
    this.#strokes.at(-1)?.push(this.#pen);
    this.#redraw();
  }

  lift(): void {
    this.#isPenDown = false;
  }

  clear(): void {
    this.lift();
    this.#strokes = [];
    this.#redraw();
  }

  #pointOf({ clientX, clientY }: PointerEvent): Point {
    return new DOMPoint(clientX, clientY).matrixTransform(this.#surface.getScreenCTM()?.inverse());
  }

  #redraw(): void {
    const lines = this.#strokes.map(
      (stroke) => `M${stroke.map(({ x, y }) => `${x} ${y}`).join("L")}`,
    );
    find(this.#surface, "path").setAttribute("d", lines.join(""));
    this.#onChange();
  }
}
