// Servers on the loopback that behave as a model hub does, and fail in the ways that a test asks
// for.
import { afterAll } from "bun:test";
import { createServer } from "node:http";
import { bytesOf } from "@sardonyx/core/plugin";
import { external, model, tensor } from "./onnx-writer.ts";
import { f32 } from "./support.ts";

/** A model of 200 kB, whose constant `w` counts up from `first`. */
export function sample(first = 0) {
  const weights = f32(Array.from({ length: 50_000 }, (_, index) => first + index));
  return { weights, bytes: model({ initializers: [tensor("w", weights)] }) };
}

/** A model whose constant `w` is in the file `location`. */
export function splitSample(location = "w.bin") {
  const weights = f32([1, 2]);
  const bytes = model({ initializers: [external("w", "float32", [2], { location })] });
  return { weights, bytes, data: bytesOf(weights) };
}

/** Answers with no body. */
export function status(code, headers = {}) {
  return (_request, response) => response.writeHead(code, headers).end();
}

export const redirect = (location) => status(302, { location: String(location) });

/** Closes the connection without an answer. */
export const hangUp = (request) => request.socket.destroy();

/**
 * Serves bytes, with ranges and 304. After `cutAfter` bytes of the body it calls `cut`, which
 * breaks the connection unless it is given. `mostBytes` shortens a range.
 */
export function file(bytes, options = {}) {
  const {
    headers = { etag: '"1"' },
    hasRanges = true,
    mostBytes = Infinity,
    cutAfter,
    cut = hangUp,
  } = options;
  return (request, response) => {
    const { range, "if-none-match": tag, "if-modified-since": date } = request.headers;
    if ((tag && tag === headers.etag) || (date && date === headers["last-modified"])) {
      return response.writeHead(304).end();
    }
    const isPart = hasRanges && range !== undefined;
    const start = isPart ? Number(/\d+/.exec(range)[0]) : 0;
    const body = bytes.subarray(start, start + mostBytes);
    const part = isPart && {
      "content-range": `bytes ${start}-${start + body.length - 1}/${bytes.length}`,
    };
    response.writeHead(isPart ? 206 : 200, { ...headers, ...part, "content-length": body.length });
    if (cutAfter === undefined) return response.end(body);
    // A client may drop what it has not yet read when the connection breaks, so it gets a moment to
    // read.
    response.write(body.subarray(0, cutAfter), () =>
      setTimeout(() => cut(request, response, body), 50),
    );
  };
}

/** Each server is an origin of its own. */
export async function startServer(commonHeaders = {}) {
  const routes = new Map();
  const requests = [];
  const server = createServer((request, response) => {
    const { pathname, search } = new URL(request.url, "http://loopback");
    for (const [name, value] of Object.entries(commonHeaders)) response.setHeader(name, value);
    if (request.method === "OPTIONS") return response.writeHead(204).end();
    requests.push({
      pathname,
      search,
      headers: request.headers,
      response,
      time: performance.now(),
    });
    const handlers = routes.get(pathname) ?? [status(404)];
    (handlers.length > 1 ? handlers.shift() : handlers[0])(request, response);
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  afterAll(() => {
    server.closeAllConnections();
    server.close();
  });
  const origin = `http://127.0.0.1:${server.address().port}`;
  return {
    origin,
    /**
     * Gives the URL of a path whose requests go to the handlers in turn. The last one takes all
     * that follow.
     */
    route(path, ...handlers) {
      routes.set(path, handlers);
      return origin + path;
    },
    requestsFor: (path) => requests.filter(({ pathname }) => pathname === path),
  };
}
