import type { Move } from "./particles.ts";

export interface Camera {
  /** The canvas's size, in its own pixels. */
  readonly width: number;
  readonly height: number;
  /** In radians. */
  readonly roll: number;
  readonly pitch: number;
}

/** The bands of a sardonyx, from the bottom of the flow to its top. */
const BANDS = [
  "#d92c1a",
  "#ff5a26",
  "#ffb57e",
  "#e8381c",
  "#c22418",
  "#ff7430",
  "#ffc99a",
  "#ff5a26",
  "#ff9a4d",
];
const BANDS_PER_UNIT = 3.8;
const EYE_DISTANCE = 7;
/** The shorter side of the canvas spans this much of the flow. */
const FIELD = 3.35;
/**
 * In a crowd, a trail fades in this much of the flow's time. Fewer particles leave longer trails.
 */
const TRAIL_TIME = 0.07;
const CROWD = 4000;
/**
 * Up to this many particles are drawn thick. Browsers draw lines of one pixel many times faster
 * than wider ones.
 */
const FEW = 300;
/** Sets the brightness of a crowd, whatever its number and the canvas's size. */
const EXPOSURE = 4.5;

type Projection = (positions: Float32Array, offset: number) => [x: number, y: number];

function projectionOf({ width, height, roll, pitch }: Camera): Projection {
  const [cosRoll, sinRoll, cosPitch, sinPitch] = [
    Math.cos(roll),
    Math.sin(roll),
    Math.cos(pitch),
    Math.sin(pitch),
  ];
  const zoom = (Math.min(width, height) / FIELD) * EYE_DISTANCE;
  return (positions, offset) => {
    const [x, y, z] = [positions[offset], positions[offset + 1], positions[offset + 2]];
    const up = y * sinPitch + z * cosPitch;
    const scale = zoom / (EYE_DISTANCE + y * cosPitch - z * sinPitch);
    return [
      width / 2 + scale * (x * cosRoll + up * sinRoll),
      height / 2 + scale * (x * sinRoll - up * cosRoll),
    ];
  };
}

function fade(context: OffscreenCanvasRenderingContext2D, share: number): void {
  const cover = (operation: GlobalCompositeOperation, colour: string, alpha: number) => {
    context.globalCompositeOperation = operation;
    context.globalAlpha = alpha;
    context.fillStyle = colour;
    context.fillRect(0, 0, context.canvas.width, context.canvas.height);
  };
  cover("source-over", "#000", share);
  // With 8 bits, fading by a share never quite reaches black.
  cover("difference", "#010101", 1);
}

/** Dims the picture, and adds a move of the first `count` particles to their trails. */
export function paint(
  canvas: OffscreenCanvas,
  { before, after, span }: Move,
  count: number,
  camera: Camera,
): void {
  if (canvas.width !== camera.width) canvas.width = camera.width;
  if (canvas.height !== camera.height) canvas.height = camera.height;
  const context = canvas.getContext("2d", { alpha: false }) as OffscreenCanvasRenderingContext2D;
  const project = projectionOf(camera);

  const paths = BANDS.map(() => new Path2D());
  for (let offset = 0; offset < 3 * count; offset += 3) {
    const band = Math.floor(after[offset + 2] * BANDS_PER_UNIT + BANDS.length / 2);
    const path = paths[Math.max(0, Math.min(band, BANDS.length - 1))];
    path?.moveTo(...project(before, offset));
    path?.lineTo(...project(after, offset));
  }

  const side = Math.min(camera.width, camera.height);
  const trailTime = TRAIL_TIME * Math.max(1, CROWD / count) ** 0.35;
  fade(context, 1 - Math.exp(-span / trailTime));
  context.globalCompositeOperation = "lighter";
  context.globalAlpha = Math.min(1, (EXPOSURE * side) / count);
  context.lineWidth = count <= FEW ? side / 300 : 1;
  for (const [band, path] of paths.entries()) {
    context.strokeStyle = BANDS[band];
    context.stroke(path);
  }
}

/** Draws the trails afresh. */
export function repaint(
  canvas: OffscreenCanvas,
  moves: readonly Move[],
  count: number,
  camera: Camera,
): void {
  canvas.getContext("2d", { alpha: false })?.reset();
  for (const move of moves) paint(canvas, move, count, camera);
}
