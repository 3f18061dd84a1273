import { SardonyxError } from "@sardonyx/core";
import { messageOf } from "@sardonyx/core/plugin";

/**
 * Bun would add a charset to the type, and KServe's client then takes the body for something else.
 */
export function jsonResponse(
  json: object,
  status = 200,
  headers: Readonly<Record<string, string>> = {},
): Response {
  return Response.json(json, {
    status,
    headers: { ...headers, "content-type": "application/json" },
  });
}

/** An answer other than 200. */
export class Refusal extends Error {
  readonly status: number;
  readonly headers: Readonly<Record<string, string>>;

  constructor(status: number, message: string, headers: Record<string, string> = {}) {
    super(message);
    this.status = status;
    this.headers = headers;
  }

  toResponse(): Response {
    return jsonResponse({ error: this.message }, this.status, this.headers);
  }
}

export function badRequest(message: string): Refusal {
  return new Refusal(400, message);
}

export function unavailable(message: string): Refusal {
  return new Refusal(503, message, { "retry-after": "1" });
}

/** Nobody reads this answer, but the metrics count it, under the status that nginx made usual. */
export function abandoned(): Refusal {
  return new Refusal(499, "The client went away.");
}

export function asRefusal(error: unknown): Refusal {
  if (error instanceof Refusal) return error;
  const code = error instanceof SardonyxError ? error.code : undefined;
  if (code === "ABORTED") return abandoned();
  // Inputs that need too much memory would on any replica, so they are not to be sent again.
  return new Refusal(
    code === "INVALID_FEED" || code === "OUT_OF_MEMORY" ? 400 : 500,
    messageOf(error),
  );
}
