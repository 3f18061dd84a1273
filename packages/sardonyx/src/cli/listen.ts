// Puts a fetch handler on a port: through Bun.serve, Deno.serve or node:http, whichever the host
// has.

import { messageOf, quote } from "@sardonyx/core/plugin";
import type { InferenceServer } from "@sardonyx/server";
import type { ServerRequest } from "srvx";
import { invalid } from "../invalid.ts";

export interface Listener {
  readonly url: string;
  /** Resolves once the answers that are under way have been sent. */
  close(): Promise<void>;
}

/** Longer than the minute for which proxies keep a connection, so that it is they who close it. */
const KEEP_ALIVE_MILLISECONDS = 75_000;

/** Closes the request's connection once nothing has moved on it for so long. 0 is never. */
function limitIdling(request: ServerRequest, milliseconds: number): void {
  request.runtime?.bun?.server.timeout(request, milliseconds / 1000);
  request.runtime?.node?.req.socket?.setTimeout(milliseconds);
}

export async function listen(
  { fetch }: InferenceServer,
  hostname: string,
  port: number,
): Promise<Listener> {
  // The other commands start faster without it.
  const { serve } = await import("srvx");
  try {
    const server = serve({
      async fetch(request) {
        // While it has the request, the handler has limits of its own.
        limitIdling(request, 0);
        const response = await fetch(request);
        limitIdling(request, KEEP_ALIVE_MILLISECONDS);
        return response;
      },
      hostname,
      port,
      reusePort: false,
      silent: true,
      gracefulShutdown: false,
      bun: {
        idleTimeout: KEEP_ALIVE_MILLISECONDS / 1000,
        maxRequestBodySize: Number.MAX_SAFE_INTEGER,
      },
      node: { keepAliveTimeout: KEEP_ALIVE_MILLISECONDS },
    });
    await server.ready();
    return { url: (server.url as string).replace(/\/$/, ""), close: () => server.close() };
  } catch (error) {
    throw invalid(
      `Cannot listen on port ${port} of ${quote(hostname)}: ${messageOf(error)}`,
      error,
    );
  }
}
