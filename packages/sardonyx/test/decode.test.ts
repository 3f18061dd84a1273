import { describe, expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { constants, crc32 } from "node:zlib";
import jpeg from "jpeg-js";
import { decodeImage } from "sardonyx/image";
import { inPackage } from "./helpers/cli.ts";
import { writePng } from "./helpers/png.ts";

const fixture = (name) => readFileSync(inPackage(`test/fixtures/${name}`));

describe("PNG", () => {
  const forms = [
    ["grey", 1, [1, 2, 4, 8, 16], ([grey]) => [grey, grey, grey, 255]],
    ["greyAlpha", 2, [8, 16], ([grey, alpha]) => [grey, grey, grey, alpha]],
    ["rgb", 3, [8, 16], (samples) => [...samples, 255]],
    ["rgba", 4, [8, 16], (samples) => samples],
  ];
  const noise = (count, depth) => (x, y) =>
    Array.from(
      { length: count },
      (_, channel) => (x * 7919 + y * y * 104729 + channel * 4409 + x * y) % 2 ** depth,
    );

  async function expectPixels(options, rgba) {
    for (const interlaced of [false, true]) {
      for (const [width, height] of [
        [13, 11],
        [3, 2],
      ]) {
        const picture = await decodeImage(writePng({ ...options, width, height, interlaced }));
        const expected = Array.from({ length: width * height }, (_, at) =>
          rgba(at % width, Math.floor(at / width)),
        );
        expect({ ...picture, data: [...picture.data] }).toEqual({
          width,
          height,
          data: expected.flat(),
        });
      }
    }
  }

  for (const [colour, count, depths, toRgba] of forms) {
    test.each(depths)(`${colour} of %d bits, plain and interlaced`, async (depth) => {
      const pixel = noise(count, depth);
      const toByte = (sample) => Math.round((sample * 255) / (2 ** depth - 1));
      await expectPixels({ colour, depth, pixel }, (x, y) => toRgba(pixel(x, y).map(toByte)));
    });
  }

  test.each([1, 2, 4, 8])("a palette of %d bits with transparency", async (depth) => {
    const palette = Array.from({ length: 2 ** depth }, (_, index) => [
      index,
      255 - index,
      (index * 7) % 256,
    ]);
    const pixel = noise(1, depth);
    const chunks = { PLTE: palette.flat(), tRNS: [100] };
    const rgba = ([index]) => [...palette[index], index === 0 ? 100 : 255];
    await expectPixels({ colour: "palette", depth, pixel, chunks }, (x, y) => rgba(pixel(x, y)));
  });

  test("a key colour is transparent, and a suggested palette is ignored", async () => {
    const chunks = { PLTE: [9, 9, 9], tRNS: [0, 1, 0, 2, 0, 3] };
    await expectPixels({ pixel: (x) => [1, 2, x], chunks }, (x) => [1, 2, x, x === 3 ? 0 : 255]);
  });
});

describe("JPEG", () => {
  const colours = [
    [255, 0, 0],
    [0, 255, 0],
    [0, 0, 255],
    [255, 255, 255],
  ];

  test.each([
    ["progressive.jpg", colours],
    ["cmyk.jpg", colours],
    ["rgb.jpg", colours],
    ["grey.jpg", [76, 150, 29, 255].map((grey) => [grey, grey, grey])],
  ])("%s", async (name, quarters) => {
    const { width, height, data } = await decodeImage(new Blob([fixture(name)]));
    expect([width, height]).toEqual([64, 32]);
    for (const [index, colour] of quarters.entries()) {
      const at = 4 * ((8 + 16 * (index >> 1)) * width + 16 + 32 * (index & 1));
      for (const [channel, level] of colour.entries()) {
        expect(Math.abs(data[at + channel] - level)).toBeLessThan(4);
      }
    }
  });
});

describe("an irregular file gives the pixels of a clean one:", () => {
  const png = (chunks) => writePng({ width: 9, height: 9, pixel: (x, y) => [x, y, x * y], chunks });
  const indexed = (chunks, options = {}) =>
    writePng({
      width: 9,
      height: 9,
      colour: "palette",
      pixel: (x, y) => [(x + y) % 2],
      chunks,
      ...options,
    });
  const [PLTE, tRNS] = [
    [1, 2, 3, 4, 5, 6],
    [7, 8],
  ];
  const translucent = indexed({ PLTE, tRNS });
  const zlib = { finishFlush: constants.Z_SYNC_FLUSH };
  const turned = Buffer.from("4d4d002a00000008000101120003000000010006000000000000", "hex");
  /** A JPEG without its first segment of one kind. */
  const without = (file, marker) => {
    const start = file.indexOf(Buffer.from([0xff, marker]));
    return Buffer.concat([
      file.subarray(0, start),
      file.subarray(start + 2 + file.readUInt16BE(start + 2)),
    ]);
  };
  const [ADOBE, HUFFMAN_TABLE] = [0xee, 0xc4];
  const [rgb, cmyk, grey] = ["rgb.jpg", "cmyk.jpg", "grey.jpg"].map(fixture);

  test.each([
    ["a PNG without its end", png().subarray(0, -12), png()],
    ["a PNG with a damaged profile", png({ iCCP: [1, 2, 3] }), png()],
    ["a PNG with an unknown critical chunk", png({ ABCD: [1] }), png()],
    ["a PNG with bytes after its end", Buffer.concat([png(), Buffer.from("more")]), png()],
    [
      "a PNG with more transparency than colours",
      indexed({ PLTE, tRNS: [...tRNS, 9] }),
      translucent,
    ],
    ["a PNG with transparency before its palette", indexed({ tRNS, PLTE }), translucent],
    ["a PNG with a spare byte in its palette", indexed({ PLTE: [...PLTE, 0], tRNS }), translucent],
    ["a PNG whose zlib stream is not finished", indexed({ PLTE, tRNS }, { zlib }), translucent],
    [
      "an interlaced PNG likewise",
      indexed({ PLTE, tRNS }, { zlib, interlaced: true }),
      translucent,
    ],
    [
      "a PNG whose EXIF data is named",
      png({ eXIf: [...Buffer.from("Exif\0\0"), ...turned] }),
      png({ eXIf: turned }),
    ],
    ["an RGB JPEG that only its component ids mark", without(rgb, ADOBE), rgb],
    ["a CMYK JPEG without Adobe's marker", without(cmyk, ADOBE), cmyk],
    [
      "a frame of Motion JPEG, without Huffman tables",
      without(without(grey, HUFFMAN_TABLE), HUFFMAN_TABLE),
      grey,
    ],
    ["a JPEG without its end marker", grey.subarray(0, -2), grey],
    [
      "a progressive JPEG with restart intervals",
      fixture("restarts.jpg"),
      fixture("progressive.jpg"),
    ],
  ])("%s", async (_, irregular, clean) => {
    expect(await decodeImage(irregular)).toEqual(await decodeImage(clean));
  });
});

describe("EXIF orientation", () => {
  const tiff = (orientation) =>
    Buffer.from(`4d4d002a0000000800010112000300000001000${orientation}000000000000`, "hex");

  // What each makes of the stored rows 1 2 3 and 4 5 6.
  test.each([
    [1, "123 456"],
    [2, "321 654"],
    [3, "654 321"],
    [4, "456 123"],
    [5, "14 25 36"],
    [6, "41 52 63"],
    [7, "63 52 41"],
    [8, "36 25 14"],
  ])("%d", async (orientation, rows) => {
    const read = ({ width, data }, level) =>
      Array.from(
        { length: 6 },
        (_, at) => (at && at % width === 0 ? " " : "") + Math.round(data[at * 4] / level),
      ).join("");
    const chunks = { eXIf: tiff(orientation) };
    const png = writePng({
      width: 3,
      height: 2,
      colour: "grey",
      pixel: (x, y) => [1 + x + 3 * y],
      chunks,
    });
    expect(read(await decodeImage(png), 1)).toBe(rows);

    const data = Uint8Array.from({ length: 24 }, (_, at) => 40 * (1 + (at >> 2)));
    const exifBuffer = Buffer.concat([Buffer.from("Exif\0\0"), tiff(orientation)]);
    const file = jpeg.encode({ width: 3, height: 2, data, exifBuffer }, 100).data;
    // A view into a larger buffer, as Node's small Buffers are.
    expect(read(await decodeImage(Buffer.concat([Buffer.alloc(3), file]).subarray(3)), 40)).toBe(
      rows,
    );
  });
});

describe("refusals", () => {
  const png = writePng({ width: 9, height: 9, pixel: (x, y) => [x, y, x * y] });
  const huge = Buffer.from(png).fill(1, 17, 20).fill(1, 21, 24);
  huge.writeUInt32BE(crc32(huge.subarray(12, 29)), 29);
  const damaged = Buffer.from(png).fill(7, 50, 54);

  test.each([
    ["GIF", Buffer.from("GIF89a\x01\0\x01\0"), "in GIF format"],
    ["WebP", Buffer.from("RIFF\0\0\0\0WEBPVP8 "), "in WEBP format"],
    ["HEIC", Buffer.from("\0\0\0\x18ftypheic\0\0\0\0"), "in HEIC format"],
    ["text", Buffer.from("hello"), "in an unknown format. Only JPEG and PNG"],
    ["an empty file", new Uint8Array(), "is empty"],
    ["half a PNG", png.subarray(0, 60), "The PNG picture cannot be decoded"],
    ["a damaged PNG", damaged, "The PNG picture cannot be decoded"],
    ["a PNG that claims a vast size", huge, "over the limit"],
    ["half a JPEG", fixture("grey.jpg").subarray(0, -30), "The JPEG picture cannot be decoded"],
    ["half a progressive JPEG", fixture("progressive.jpg").subarray(0, -60), "it ends early"],
    ["a path", "cat.jpg", "must be ImageData"],
  ])("%s", async (_, file, message) => {
    const error = await decodeImage(file).catch((thrown) => thrown);
    expect(error.code).toBe("INVALID_ARGUMENT");
    expect(error.message).toContain(message);
  });
});
