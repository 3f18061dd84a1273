import { SardonyxError } from "@sardonyx/core";
import { Programs } from "./programs.ts";
import { LAYERS, Texture } from "./texture.ts";
import { waitUntil } from "./wait.ts";

const ATTRIBUTES: WebGLContextAttributes = {
  alpha: false,
  antialias: false,
  depth: false,
  stencil: false,
  powerPreference: "high-performance",
};
const SOFTWARE_RENDERERS = /swiftshader|llvmpipe|softpipe|software|basic render/i;
/**
 * Mesa's llvmpipe silently ends an invocation's loops after 65,535 turns in all. This leaves some
 * for the short ones.
 */
const MOST_LLVMPIPE_TURNS = 50_000;

function open(attributes: WebGLContextAttributes): WebGL2RenderingContext | null {
  if (typeof WebGL2RenderingContext !== "function") return null;
  const offscreen =
    typeof OffscreenCanvas === "function" &&
    new OffscreenCanvas(1, 1).getContext("webgl2", attributes);
  // Safari 16 has an OffscreenCanvas without WebGL.
  return (
    offscreen ||
    (globalThis.document?.createElement("canvas").getContext("webgl2", attributes) ?? null)
  );
}

function rendererOf(gl: WebGL2RenderingContext): string {
  const unmasked = gl.getExtension("WEBGL_debug_renderer_info")?.UNMASKED_RENDERER_WEBGL;
  return gl.getParameter(unmasked ?? gl.RENDERER);
}

/** A WebGL 2 context and its programs. Once it has failed, it is of no further use. */
export class Context {
  readonly gl: WebGL2RenderingContext;
  readonly programs: Programs;
  readonly isSoftware: boolean;
  /** The largest width and height that can be drawn to. */
  readonly largestSide: number;
  readonly #mostTurns: number;
  #error = 0;

  constructor() {
    const accelerated = open({ ...ATTRIBUTES, failIfMajorPerformanceCaveat: true });
    const gl = accelerated ?? open(ATTRIBUTES);
    if (!gl) throw new SardonyxError("BACKEND_UNAVAILABLE", "this host has no WebGL 2.");
    this.gl = gl;
    this.programs = new Programs(this);
    const renderer = rendererOf(gl);
    this.isSoftware = !accelerated || SOFTWARE_RENDERERS.test(renderer);
    this.#mostTurns = /llvmpipe/i.test(renderer) ? MOST_LLVMPIPE_TURNS : Number.POSITIVE_INFINITY;
    this.largestSide = Math.min(
      gl.getParameter(gl.MAX_TEXTURE_SIZE),
      ...gl.getParameter(gl.MAX_VIEWPORT_DIMS),
    );
    gl.disable(gl.DITHER);
    const lack = this.#findLack();
    if (!lack) return;
    this.#close();
    throw new SardonyxError("BACKEND_UNAVAILABLE", `this GPU ${lack}.`);
  }

  get hasFailed(): boolean {
    return this.#error !== 0 || this.gl.isContextLost();
  }

  check(): void {
    if (this.hasFailed) throw this.failure();
  }

  checkTurns(turns: number): void {
    if (turns <= this.#mostTurns) return;
    const problem = `its shader loops ${turns} times, and this renderer, llvmpipe, can be trusted with ${this.#mostTurns}`;
    throw new SardonyxError("BACKEND_FAILED", `${problem}. Use another backend.`);
  }

  failure(): SardonyxError {
    const next = "The next run will start a new one.";
    if (this.#error === this.gl.OUT_OF_MEMORY) {
      return new SardonyxError(
        "OUT_OF_MEMORY",
        `The GPU ran out of memory, so its WebGL context was closed. ${next}`,
      );
    }
    const cause = this.#error === 0 ? "was lost" : `reported error 0x${this.#error.toString(16)}`;
    return new SardonyxError("BACKEND_FAILED", `The WebGL context ${cause}. ${next}`);
  }

  /**
   * Resolves once the GPU has done all that it was given, and rejects if any of that went wrong.
   */
  async finish(): Promise<void> {
    const { gl } = this;
    const fence = gl.fenceSync(gl.SYNC_GPU_COMMANDS_COMPLETE, 0) as WebGLSync;
    gl.flush();
    await waitUntil(
      () => this.hasFailed || gl.getSyncParameter(fence, gl.SYNC_STATUS) === gl.SIGNALED,
    );
    gl.deleteSync(fence);
    const error = gl.getError();
    if (error !== gl.NO_ERROR && !this.hasFailed) {
      // There is no telling which session's work it spoiled.
      this.#error = error;
      this.#close();
    }
    this.check();
  }

  #findLack(): string | undefined {
    const { gl } = this;
    const probe = new Texture(this, { width: 1, height: 1, layers: LAYERS, layerTexels: 1 });
    probe.bindTarget("all");
    const status = gl.checkFramebufferStatus(gl.FRAMEBUFFER);
    probe.delete();
    return status === gl.FRAMEBUFFER_COMPLETE
      ? undefined
      : `cannot draw to ${LAYERS} targets of 128 bits at once`;
  }

  #close(): void {
    this.gl.getExtension("WEBGL_lose_context")?.loseContext();
  }
}

let shared: Context | undefined;

/**
 * All sessions share one context: a page may have only a few, and so they share compiled shaders
 * too.
 */
export function sharedContext(): Context {
  if (!shared || shared.hasFailed) shared = new Context();
  return shared;
}
