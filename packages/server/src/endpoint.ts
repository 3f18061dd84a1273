import { quote } from "@sardonyx/core/plugin";
import { readBody } from "./body.ts";
import { type Answer, deliver } from "./delivery.ts";
import { Metrics } from "./metrics.ts";
import { invalid, type ServedModel, type Settings, settleBatching } from "./options.ts";
import { JSON_LENGTH_HEADER } from "./protocol/binary-data.ts";
import { readRequest } from "./protocol/request.ts";
import { writeAnswer } from "./protocol/response.ts";
import { type Signature, signatureOf } from "./protocol/signature.ts";
import { abandoned, asRefusal, unavailable } from "./refusal.ts";
import { Batcher, findObstacle } from "./scheduling/batcher.ts";
import { Runner } from "./scheduling/job.ts";
import { type BatchPolicy, Queue } from "./scheduling/queue.ts";

function policyOf(
  { name, session, batching }: ServedModel,
  runner: Runner,
  { log }: Settings,
): BatchPolicy | undefined {
  if (!batching) return undefined;
  const obstacle = findObstacle(session);
  if (obstacle) throw invalid(`Model ${quote(name)} cannot be batched: ${obstacle}.`);
  const batcher = new Batcher(runner, (reason) =>
    log(`Model ${quote(name)} is no longer batched: ${reason}.`),
  );
  return { ...settleBatching(batching), batcher };
}

/** One version of a model: it accepts or refuses each inference request, and sees it through. */
export class Endpoint {
  readonly name: string;
  readonly version: string;
  readonly signature: Signature;
  readonly metrics: Metrics;
  readonly #settings: Settings;
  readonly #queue: Queue;
  #unanswered = 0;
  #closed: Promise<void> | undefined;
  #onEmpty: (() => void) | undefined;

  constructor(model: ServedModel, settings: Settings) {
    this.name = model.name;
    this.version = model.version ?? "1";
    this.signature = signatureOf(model.name, model.session, settings.log);
    this.metrics = new Metrics(this.name, this.version);
    this.#settings = settings;
    const runner = new Runner(model.session, this.metrics, settings.runTimeout);
    this.#queue = new Queue(runner, this.metrics, policyOf(model, runner, settings));
  }

  async infer(request: Request): Promise<Response> {
    const start = performance.now();
    try {
      const response = await this.#admit(request);
      this.metrics.requestSeconds.observeSecondsSince(start);
      this.metrics.countAnswer(200);
      return response;
    } catch (error) {
      const refusal = asRefusal(error);
      this.metrics.countAnswer(refusal.status);
      if (refusal.status === 500) {
        this.#settings.log(`Model ${quote(this.name)} failed: ${refusal.message}`);
      }
      throw refusal;
    }
  }

  /** Accepts no more, and resolves once every accepted request has its answer. */
  close(): Promise<void> {
    this.#closed ??= new Promise((resolve) => {
      this.#onEmpty = resolve;
      this.#queue.hurry();
      if (this.#unanswered === 0) resolve();
    });
    return this.#closed;
  }

  /** A request takes its place before its body is read, so one that is refused costs no memory. */
  async #admit(request: Request): Promise<Response> {
    if (this.#closed) throw unavailable("The server is shutting down.");
    if (this.metrics.heldRequests >= this.#settings.maxQueue) {
      throw unavailable(`The queue of model ${quote(this.name)} is full.`);
    }
    this.metrics.heldRequests++;
    this.#unanswered++;
    const onEnd = () => void this.metrics.heldRequests--;
    const onBreak = (cause: string) =>
      this.#settings.log(`An answer of model ${quote(this.name)} broke off: ${cause}`);
    try {
      const { signal } = request;
      const answer = await this.#answer(request);
      if (signal.aborted) throw abandoned();
      return deliver(answer, { signal, timeout: this.#settings.sendTimeout, onEnd, onBreak });
    } catch (error) {
      onEnd();
      throw error;
    } finally {
      if (--this.#unanswered === 0) this.#onEmpty?.();
    }
  }

  async #answer(request: Request): Promise<Answer> {
    const { signal, headers } = request;
    const body = await readBody(request, this.#settings);
    const inference = await readRequest(body, headers.get(JSON_LENGTH_HEADER), this.signature);
    const outputs = inference.outputs.map(({ port }) => port.name);
    return writeAnswer(
      this,
      inference,
      await this.#queue.submit({ feeds: inference.feeds, outputs, signal }),
    );
  }
}
