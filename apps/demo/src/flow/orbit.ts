import { onArrows } from "../ui/arrows.ts";
import type { Camera } from "./painter.ts";

const RADIANS_PER_PIXEL = 0.006;
const KEY_STEP_PIXELS = 16;
/** Beyond this, more pixels cost more than they show. */
const HIGHEST_DENSITY = 2;

/** Lets a pointer or the arrow keys turn the camera. The result says where the camera is now. */
export function orbit(canvas: HTMLCanvasElement, onTurn: () => void): () => Camera {
  let roll = 0.38;
  let pitch = 0.42;

  function turn(across: number, down: number): void {
    roll += across * RADIANS_PER_PIXEL;
    pitch += down * RADIANS_PER_PIXEL;
    onTurn();
  }

  canvas.onpointerdown = ({ pointerId }) => canvas.setPointerCapture(pointerId);
  canvas.onpointermove = ({ pointerId, movementX, movementY }) => {
    if (canvas.hasPointerCapture(pointerId)) turn(movementX, movementY);
  };
  onArrows(canvas, KEY_STEP_PIXELS, turn);

  return () => {
    const pixels = (length: number) =>
      Math.max(1, Math.round(length * Math.min(devicePixelRatio, HIGHEST_DENSITY)));
    return { width: pixels(canvas.clientWidth), height: pixels(canvas.clientHeight), roll, pitch };
  };
}
