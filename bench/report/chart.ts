import { times } from "./table.ts";

export interface Bar {
  readonly label: string;
  readonly threads: number;
  /** How many times as fast as onnxruntime-web. */
  readonly ratio: number;
}

const [WIDTH, LEFT, RIGHT, TOP] = [680, 170, 60, 64];
const [BAR_HEIGHT, GROUP_GAP] = [12, 10];
const COLOURS = ["#b5451b", "#e8a87c", "#5b7c99", "#a9bfd1"];
const MOST_TICKS = 8;

function text(x: number, y: number, content: string, attributes = ""): string {
  return `<text x="${x.toFixed(1)}" y="${y}"${attributes && ` ${attributes}`}>${content}</text>`;
}

function box(x: number, y: number, width: number, series: number): string {
  const fill = COLOURS[series % COLOURS.length];
  return `<rect x="${x}" y="${y}" width="${width.toFixed(1)}" height="${BAR_HEIGHT - 1}" fill="${fill}"/>`;
}

/**
 * A group of bars for each label, with one bar for each thread count, and a dashed line at the
 * peer's speed.
 */
export function drawChart(title: string, bars: readonly Bar[]): string {
  const labels = [...new Set(bars.map(({ label }) => label))];
  const series = [...new Set(bars.map(({ threads }) => threads))];
  const groupHeight = series.length * BAR_HEIGHT + GROUP_GAP;
  const bottom = TOP + labels.length * groupHeight;
  const groupTop = (label: string) => TOP + labels.indexOf(label) * groupHeight;

  const largest = Math.max(1, ...bars.map(({ ratio }) => ratio));
  const step = Math.ceil(largest / MOST_TICKS);
  const ticks = Array.from({ length: Math.ceil(largest / step) + 1 }, (_, index) => index * step);
  const lengthOf = (ratio: number) => (ratio / ticks[ticks.length - 1]) * (WIDTH - LEFT - RIGHT);
  const upright = (ratio: number, style: string) =>
    `<path d="M${(LEFT + lengthOf(ratio)).toFixed(1)} ${TOP - GROUP_GAP / 2}V${bottom}" ${style}/>`;

  const shapes = [
    `<title>${title}</title>`,
    '<rect width="100%" height="100%" fill="#fff"/>',
    text(16, 24, title, 'font-size="14" font-weight="bold"'),
    ...series.flatMap((threads, index) => [
      box(LEFT + 100 * index, 38, BAR_HEIGHT, index),
      text(LEFT + 100 * index + 18, 48, threads === 1 ? "1 thread" : `${threads} threads`),
    ]),
    ...ticks.flatMap((tick) => [
      upright(tick, 'stroke="#e4e4e4"'),
      text(LEFT + lengthOf(tick), bottom + 16, `${tick}x`, 'text-anchor="middle"'),
    ]),
    ...labels.map((label) =>
      text(LEFT - 8, groupTop(label) + groupHeight / 2 - 1, label, 'text-anchor="end"'),
    ),
    ...bars.flatMap(({ label, threads, ratio }) => {
      const y = groupTop(label) + series.indexOf(threads) * BAR_HEIGHT;
      const value = text(LEFT + lengthOf(ratio) + 4, y + 9, times(ratio), 'font-size="10"');
      return [box(LEFT, y, lengthOf(ratio), series.indexOf(threads)), value];
    }),
    upright(1, 'stroke="#222" stroke-dasharray="3 3"'),
  ];
  const frame = `width="${WIDTH}" height="${bottom + 28}" viewBox="0 0 ${WIDTH} ${bottom + 28}"`;
  const style = 'font-family="sans-serif" font-size="12" fill="#222"';
  return `<svg xmlns="http://www.w3.org/2000/svg" ${frame} ${style}>\n  ${shapes.join("\n  ")}\n</svg>\n`;
}
