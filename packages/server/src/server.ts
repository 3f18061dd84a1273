// The routes of the Open Inference Protocol.

import { quote } from "@sardonyx/core/plugin";
import { Catalogue } from "./catalogue.ts";
import { Endpoint } from "./endpoint.ts";
import { reportMetrics } from "./metrics.ts";
import { checkModels, type ServedModel, type ServerOptions, settle } from "./options.ts";
import { asRefusal, badRequest, jsonResponse, Refusal } from "./refusal.ts";
import { checkToken } from "./token.ts";

export interface InferenceServer {
  /** For `Bun.serve`, `Deno.serve` and their kin. It never rejects. */
  readonly fetch: (request: Request) => Promise<Response>;
  /**
   * Answers readiness checks and new inference requests with 503, and resolves once the accepted
   * ones are answered.
   */
  readonly close: () => Promise<void>;
}

const METADATA = { name: "sardonyx", version: "0.1.0", extensions: ["binary_tensor_data"] };
const MODEL_ROUTE = /^\/v2\/models\/([^/]+)(?:\/versions\/([^/]+))?(?:\/(ready|infer))?$/;
const READING = ["GET", "HEAD"];

function checkMethod({ method }: Request, allowed: readonly string[]): void {
  if (allowed.includes(method)) return;
  throw new Refusal(405, `This route takes ${allowed[0]}, not ${quote(method)}.`, {
    allow: allowed.join(", "),
  });
}

function decodeSegment(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    throw badRequest(`${quote(segment)} is not valid in a path.`);
  }
}

/**
 * Serves sessions by the Open Inference Protocol (KServe v2), with Triton's binary tensor
 * extension.
 */
export function createServer(
  models: readonly ServedModel[],
  options: ServerOptions = {},
): InferenceServer {
  checkModels(models);
  const settings = settle(options);
  const endpoints = models.map((model) => new Endpoint(model, settings));
  const catalogue = new Catalogue(endpoints);
  let isClosing = false;

  const readiness = (name?: string) =>
    jsonResponse({ name, ready: !isClosing }, isClosing ? 503 : 200);
  const pages = new Map([
    ["/v2/health/live", { isOpen: true, render: () => jsonResponse({ live: true }) }],
    ["/v2/health/ready", { isOpen: true, render: () => readiness() }],
    ["/v2", { isOpen: false, render: () => jsonResponse(METADATA) }],
    [
      "/metrics",
      { isOpen: false, render: () => reportMetrics(endpoints.map(({ metrics }) => metrics)) },
    ],
  ]);

  function routeToModel(request: Request, path: string): Response | Promise<Response> {
    const [, name, version, action] = MODEL_ROUTE.exec(path) ?? [];
    if (!name) {
      throw new Refusal(
        404,
        `There is no route ${quote(path)}. Inference is at /v2/models/NAME/infer.`,
      );
    }
    const endpoint = catalogue.find(decodeSegment(name), version && decodeSegment(version));
    checkMethod(request, action === "infer" ? ["POST"] : READING);
    if (action === "infer") return endpoint.infer(request);
    return action === "ready"
      ? readiness(endpoint.name)
      : jsonResponse(catalogue.describe(endpoint));
  }

  async function route(request: Request): Promise<Response> {
    const path = new URL(request.url).pathname.replace(/(?<=.)\/$/, "");
    const page = pages.get(path);
    if (settings.token !== undefined && !page?.isOpen) checkToken(request, settings.token);
    if (!page) return routeToModel(request, path);
    checkMethod(request, READING);
    return page.render();
  }

  return {
    async fetch(request) {
      const response = await route(request).catch((error) => asRefusal(error).toResponse());
      // A client that kept its connection would send its next request to a server that is gone.
      if (isClosing) response.headers.set("connection", "close");
      return response;
    },

    async close() {
      isClosing = true;
      await Promise.all(endpoints.map((endpoint) => endpoint.close()));
    },
  };
}
