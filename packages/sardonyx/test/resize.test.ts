import { describe, expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { imagesToTensor, imageToTensor } from "sardonyx/image";
import { compareWithPlainResize } from "./helpers/plain-resize.ts";

function picture(width, height, depth = 3) {
  return {
    width,
    height,
    data: Uint8Array.from({ length: width * height * depth }, (_, at) => at * 37),
  };
}

describe("the resampler", () => {
  test("gives the bits of plain arithmetic", () => compareWithPlainResize());

  test.each(["Module", "Memory"])(
    "gives them too where the host refuses a WebAssembly.%s",
    (name) => {
      const script = `
      const { compareWithPlainResize } = await import("./helpers/plain-resize.ts");
      let refusals = 0;
      WebAssembly.${name} = class { constructor() { refusals++; throw new Error("Refused"); } };
      await compareWithPlainResize();
      console.log(refusals > 0);`;
      const command = [process.execPath, "--conditions=@sardonyx/source", "--eval", script];
      const { stdout, stderr } = Bun.spawnSync(command, { cwd: import.meta.dirname });
      expect(`${stderr}${stdout}`).toContain("true\n");
    },
  );

  test("reads a view that starts inside its buffer", async () => {
    const source = picture(5, 3);
    const data = Buffer.from([9, ...source.data, 9]).subarray(1, -1);
    expect((await imageToTensor({ ...source, data })).tensor).toEqual(
      (await imageToTensor(source)).tensor,
    );
  });

  test("takes a picture that needs more memory than it keeps", async () => {
    const source = { width: 200_000, height: 1, data: new Uint8Array(600_000).fill(7) };
    const { tensor } = await imageToTensor(source, { width: 2, type: "uint8" });
    expect([...tensor.data]).toEqual(Array(6).fill(7));
  });
});

describe("into", () => {
  test.each(["float32", "float16", "uint8"])(
    "takes the last %s tensor's data, and fills all of it",
    async (type) => {
      const options = { width: 6, height: 6, fit: "letterbox", type };
      const { data: into } = (await imageToTensor(picture(3, 9), options)).tensor;
      const { tensor } = await imageToTensor(picture(9, 3), { ...options, into });
      expect(tensor.data.buffer).toBe(into.buffer);
      expect(tensor).toEqual((await imageToTensor(picture(9, 3), options)).tensor);
    },
  );

  test("writes nothing outside a view", async () => {
    const all = new Uint8Array(5).fill(9);
    await imageToTensor(picture(1, 1), { type: "uint8", into: all.subarray(1, 4) });
    expect([...all]).toEqual([9, 0, 37, 74, 9]);
  });

  const source = picture(2, 2);
  test.each([
    ["must be a Float32Array for type float32, not Uint8Array", { into: new Uint8Array(12) }],
    ["not Array", { into: [] }],
    ["needs 12 values", { into: new Float32Array(13) }],
    ["must not share", { into: source.data, type: "uint8" }],
  ])("says: %s", (message, options) =>
    expect(imageToTensor(source, options)).rejects.toThrow(message),
  );
});

describe("imagesToTensor", () => {
  const file = readFileSync(new URL("fixtures/rgb.jpg", import.meta.url));

  test.each(["nchw", "nhwc"])(
    "stacks RGB, RGBA and files of several sizes as %s",
    async (layout) => {
      const sources = [picture(20, 7), file, picture(4, 9, 4)];
      const options = {
        width: 5,
        height: 6,
        fit: "letterbox",
        layout,
        mean: [0.1, 0.2, 0.3],
        std: [0.4, 0.5, 0.6],
      };
      const into = new Float32Array(3 * 90);
      const { tensor, pictures } = await imagesToTensor(sources, { ...options, into });
      const singles = await Promise.all(sources.map((source) => imageToTensor(source, options)));
      expect(tensor.dims).toEqual(layout === "nchw" ? [3, 3, 6, 5] : [3, 6, 5, 3]);
      expect(tensor.data.buffer).toBe(into.buffer);
      expect([...into]).toEqual(singles.flatMap((single) => [...single.tensor.data]));
      const describePicture = ({ tensor, toPicture }) => [tensor, toPicture([1, 2, 3, 4])];
      expect(pictures.map(describePicture)).toEqual(singles.map(describePicture));
    },
  );

  test.each([
    ["an array of one picture or more", []],
    ["must be an array", file],
    ["Picture 1 of the batch comes to 3x2", [picture(2, 3), picture(3, 2)]],
    ["Picture 1 of the batch: A 2x3 picture needs", [picture(2, 3), picture(2, 3, 2)]],
    ["Picture 0 of the batch: A picture must be", [null]],
  ])("says: %s", (message, sources) => expect(imagesToTensor(sources)).rejects.toThrow(message));

  test("is named when imageToTensor gets an array", () =>
    expect(imageToTensor([file])).rejects.toThrow("imagesToTensor"));
});
