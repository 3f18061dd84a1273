// Puts a fetch handler on a port: through Bun.serve, Deno.serve or node:http, whichever the host has.

import { messageOf, quote } from "@sardonyx/core/plugin";
import type { InferenceServer } from "@sardonyx/server";
import { invalid } from "../invalid.ts";

export interface Listener {
  readonly url: string;
  /** Resolves once the answers that are under way have been sent. */
  close(): Promise<void>;
}

/** Longer than the minute for which proxies keep a connection, so that it is they who close it. */
const KEEP_ALIVE_MILLISECONDS = 75_000;

export async function listen({ fetch }: InferenceServer, hostname: string, port: number): Promise<Listener> {
  // The other commands start faster without it.
  const { serve } = await import("srvx");
  try {
    const server = serve({
      fetch,
      hostname,
      port,
      reusePort: false,
      silent: true,
      gracefulShutdown: false,
      // The handler has limits of its own. Bun's would cut off a request that waits for 10 s.
      bun: { idleTimeout: 0, maxRequestBodySize: Number.MAX_SAFE_INTEGER },
      node: { keepAliveTimeout: KEEP_ALIVE_MILLISECONDS },
    });
    await server.ready();
    return { url: (server.url as string).replace(/\/$/, ""), close: () => server.close() };
  } catch (error) {
    throw invalid(`Cannot listen on port ${port} of ${quote(hostname)}: ${messageOf(error)}`, error);
  }
}
