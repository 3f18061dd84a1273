interface NodeWorker {
  postMessage(message: unknown): void;
  on(event: "error" | "exit", listener: (code: unknown) => void): void;
  unref(): void;
}

type NodeWorkers = { Worker: new (source: string, options: object) => NodeWorker };

/** Node, Bun and Deno have it. Asking at run time keeps the module's name away from bundlers. */
function nodeWorkers(): NodeWorkers | undefined {
  return globalThis.process?.getBuiltinModule?.("node:worker_threads") as NodeWorkers | undefined;
}

/**
 * Whether this host can start workers and share memory with them. A page must be cross-origin
 * isolated.
 */
export function canShareMemory(): boolean {
  if (typeof SharedArrayBuffer !== "function") return false;
  return (
    nodeWorkers() !== undefined ||
    (globalThis.crossOriginIsolated === true && typeof Worker === "function")
  );
}

/**
 * Starts a worker that calls the function in `source` with `message`, and ends when that returns.
 * It needs no file and does not keep the process alive. `onFailure` is called if it cannot start,
 * or dies.
 */
export function startWorker(source: string, message: unknown, onFailure: () => void): void {
  try {
    const node = nodeWorkers();
    if (node) {
      const script = `process.getBuiltinModule("node:worker_threads").parentPort.once("message", ${source})`;
      const worker = new node.Worker(script, { eval: true, execArgv: [] });
      worker.on("error", onFailure);
      worker.on("exit", (code) => code !== 0 && onFailure());
      worker.postMessage(message);
      worker.unref();
      return;
    }
    const script = `onmessage = ({ data }) => { try { (${source})(data) } finally { close() } }`;
    const url = URL.createObjectURL(new Blob([script], { type: "text/javascript" }));
    const worker = new Worker(url);
    URL.revokeObjectURL(url);
    worker.onerror = onFailure;
    worker.postMessage(message);
  } catch {
    onFailure();
  }
}
