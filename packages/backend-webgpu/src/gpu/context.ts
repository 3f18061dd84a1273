import { SardonyxError } from "@sardonyx/core";
import { type Pipeline, Pipelines } from "./pipelines.ts";
import { countTurns, hasPackedDots, PROBED_TURNS } from "./probes.ts";
import { ROW_COPY } from "./row-copy.ts";

/** Shaders count words in i32. */
const MOST_BUFFER_BYTES = 2 ** 31;
/** A share of the turns that a loop was seen to take, since a kernel only estimates its own. */
const TRUSTED_SHARE_OF_TURNS = 0.75;

/** What a plan depends on. */
export interface Traits {
  /** The most that one binding holds. */
  readonly bufferBytes: number;
  /** The most storage buffers of one shader. */
  readonly bindings: number;
  readonly hasSubgroups: boolean;
  readonly hasPackedDots: boolean;
  /** How often one invocation may loop. */
  readonly turns: number;
}

/** A GPUDevice, with all that its sessions share. */
export class Context {
  readonly device: GPUDevice;
  readonly pipelines: Pipelines;
  readonly traits: Traits;
  readonly rowCopy: Pipeline;
  readonly isSoftware: boolean;
  #loss: GPUDeviceLostInfo | undefined;

  private constructor(device: GPUDevice, pipelines: Pipelines, traits: Traits, rowCopy: Pipeline) {
    this.device = device;
    this.pipelines = pipelines;
    this.traits = traits;
    this.rowCopy = rowCopy;
    const { isFallbackAdapter, architecture, description } = device.adapterInfo ?? {};
    this.isSoftware =
      isFallbackAdapter ||
      /swiftshader|llvmpipe|basic render/i.test(`${architecture} ${description}`);
    device.lost.then((loss) => {
      this.#loss = loss;
    });
  }

  static async open(device: GPUDevice): Promise<Context> {
    const { limits, features } = device;
    const pipelines = new Pipelines(device);
    const [turns, hasDots, rowCopy] = await Promise.all([
      countTurns(device, pipelines),
      hasPackedDots(device),
      pipelines.obtain(ROW_COPY),
    ]);
    const bufferBytes = Math.min(
      limits.maxStorageBufferBindingSize,
      limits.maxBufferSize,
      MOST_BUFFER_BYTES,
    );
    // A device that takes no turn computes nothing, which the self-test reports.
    const isCutShort = turns > 0 && turns < PROBED_TURNS;
    const traits = {
      bufferBytes: bufferBytes - (bufferBytes % 4),
      bindings: limits.maxStorageBuffersPerShaderStage,
      hasSubgroups: features.has("subgroups"),
      hasPackedDots: hasDots,
      turns: isCutShort ? Math.floor(turns * TRUSTED_SHARE_OF_TURNS) : Number.POSITIVE_INFINITY,
    };
    return new Context(device, pipelines, traits, rowCopy);
  }

  /** It asks the device first, since the news of a loss takes a while. */
  async isLost(): Promise<boolean> {
    await this.device.queue.onSubmittedWorkDone().catch(() => {});
    return this.#loss !== undefined;
  }

  checkAlive(): void {
    if (!this.#loss) return;
    const { message, reason } = this.#loss;
    const problem = `The WebGPU device was lost (${message.trim().replace(/\.$/, "") || reason}).`;
    throw new SardonyxError("BACKEND_FAILED", `${problem} Create a new session.`);
  }
}
