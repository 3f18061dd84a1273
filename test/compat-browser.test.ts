// The parts of sardonyx/ort and sardonyx/onnxjs that only a browser has.
import { afterAll, beforeAll, describe, expect, setDefaultTimeout, test } from "bun:test";
import type { Server } from "bun";
import type { Browser, Page } from "playwright-core";
import { bundle, CHROMIUM, launchChromium, serveFiles, WITH_WEBGL } from "./helpers/browser.ts";
import { CONDITIONS, inWorkspace } from "./helpers/hosts.ts";

setDefaultTimeout(120_000);

const inSardonyx = (path) => Bun.file(inWorkspace(`packages/sardonyx/${path}`));
const isBuilt = CONDITIONS.length === 0;
const PAGE = `<!doctype html>${isBuilt ? '<script src="/onnx.min.js"></script>' : ""}<img src="/seven.png">`;

async function serve() {
  return serveFiles({
    "/index.html": new Blob([PAGE], { type: "text/html" }),
    "/ort.js": await bundle("packages/sardonyx/src/ort.ts"),
    "/onnx.min.js": inSardonyx("dist/onnx.min.js"),
    "/digits.onnx": inSardonyx("assets/digits.onnx"),
    "/seven.png": inSardonyx("assets/seven.png"),
  });
}

describe.skipIf(!CHROMIUM)("in Chromium", () => {
  let server: Server<undefined>;
  let browser: Browser;
  let page: Page;

  beforeAll(async () => {
    server = await serve();
    browser = await launchChromium(WITH_WEBGL);
    page = await browser.newPage();
    await page.goto(`${server.url}index.html`);
    await page.evaluate(async () => {
      globalThis.ort = await import("/ort.js");
      const grey = await ort.Tensor.fromImage("/seven.png", {
        resizedWidth: 28,
        resizedHeight: 28,
      });
      globalThis.seven = grey.data.slice(0, 28 * 28);
      globalThis.bestOf = ({ data }) => data.indexOf(Math.max(...data));
    });
  });

  afterAll(async () => {
    await browser?.close();
    await server?.stop(true);
  });

  test.skipIf(!isBuilt).each(["webgl", "wasm", "cpu", "onnxruntime"])(
    "the script tag runs a model on %s",
    async (hint) => {
      const digit = await page.evaluate(async (backendHint) => {
        const session = new onnx.InferenceSession({ backendHint });
        await session.loadModel("./digits.onnx");
        const outputs = await session.run([new onnx.Tensor(seven, "float32", [1, 1, 28, 28])]);
        return bestOf(outputs.values().next().value);
      }, hint);
      expect(digit).toBe(7);
    },
  );

  test.each(["webgl", "webgpu", "cpu"])(
    "sardonyx/ort runs a model with the provider %s",
    async (provider) => {
      const digit = await page.evaluate(async (name) => {
        const session = await ort.InferenceSession.create("digits.onnx", {
          executionProviders: [name],
        });
        return bestOf(
          (await session.run({ pixels: new ort.Tensor(seven, [1, 1, 28, 28]) })).probabilities,
        );
      }, provider);
      expect(digit).toBe(7);
    },
  );

  test("fromImage reads the same pixels from every kind of source, and toDataURL keeps them", async () => {
    const [fromUrl, ...others] = await page.evaluate(async () => {
      const [element] = document.images;
      const first = await ort.Tensor.fromImage(element.src);
      const sources = [
        element.src,
        element,
        await createImageBitmap(element),
        first.toImageData(),
        first.toDataURL(),
      ];
      const tensors = await Promise.all(
        sources.map((source) => ort.Tensor.fromImage(source, { tensorFormat: "RGB" })),
      );
      return tensors.map(({ dims, data }) => `${dims}: ${data}`);
    });
    expect(fromUrl).toMatch(/^1,3,\d+,\d+: .*,1,/);
    expect(others).toEqual(new Array(4).fill(fromUrl));
  });

  test("fromImage keeps an element's alpha, and says why a URL fails", async () => {
    expect(
      await page.evaluate(async () => (await ort.Tensor.fromImage(document.images[0])).dims[1]),
    ).toBe(4);
    await expect(page.evaluate(() => ort.Tensor.fromImage("/missing.png"))).rejects.toThrow(
      "answered 404",
    );
  });
});
