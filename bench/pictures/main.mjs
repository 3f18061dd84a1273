// Times imageToTensor against sharp's resize of the same pixels, in turns on one thread.
// Usage, after a build:
//   npm install --prefix FOLDER sharp && node bench/pictures/main.mjs FOLDER [OPTIONS_AS_JSON]
import { createRequire } from "node:module";
import { resolve } from "node:path";
import { imageToTensor } from "sardonyx/image";

const RESIZES = [
  [640, 480, 224, 224],
  [640, 480, 320, 240],
  [1280, 720, 320, 240],
  [1920, 1080, 224, 224],
  [1920, 1080, 640, 640],
];
const KERNELS = { bilinear: "linear", bicubic: "cubic", nearest: "nearest" };
const [WARM_UPS, ROUNDS] = [3, 15];

/** Opaque, as a camera's frames are. */
function noise(width, height, channels) {
  const data = new Uint8Array(width * height * channels);
  for (let at = 0; at < data.length; at++) {
    data[at] = at % channels === 3 ? 255 : Math.imul(at, 2654435761) >>> 24;
  }
  return data;
}

/** Each one's best time, since a busy machine only ever adds to it. */
export async function race(runs) {
  const best = runs.map(() => Infinity);
  for (let round = -WARM_UPS; round < ROUNDS; round++) {
    for (const [index, run] of runs.entries()) {
      const start = performance.now();
      await run();
      if (round >= 0) best[index] = Math.min(best[index], performance.now() - start);
    }
  }
  return best;
}

async function main() {
  const [folder, extra = "{}"] = process.argv.slice(2);
  if (!folder) throw new Error("Name the folder in which sharp is installed.");
  const sharp = createRequire(resolve(folder, "index.js"))("sharp");
  sharp.concurrency(1);
  sharp.cache(false);

  console.log(
    "Sardonyx's time over sharp's, which makes bytes and does not normalise (and both in ms)",
  );
  for (const [width, height, toWidth, toHeight] of RESIZES) {
    for (const channels of [4, 3]) {
      const data = noise(width, height, channels);
      const cells = [];
      for (const [filter, kernel] of Object.entries(KERNELS)) {
        const options = { width: toWidth, height: toHeight, filter, ...JSON.parse(extra) };
        const [ours, theirs] = await race([
          () => imageToTensor({ width, height, data }, options),
          () =>
            sharp(data, { raw: { width, height, channels } })
              .resize(toWidth, toHeight, { fit: "fill", kernel })
              .raw()
              .toBuffer(),
        ]);
        cells.push(
          `${filter} ${(ours / theirs).toFixed(2)} (${ours.toFixed(1)}, ${theirs.toFixed(1)})`.padEnd(
            28,
          ),
        );
      }
      console.log(
        `${width}x${height} ${"RGBA".slice(0, channels)} to ${toWidth}x${toHeight}`.padEnd(27),
        ...cells,
      );
    }
  }
}

if (process.argv[1] === import.meta.filename) await main();
