// Vite's page. With "?worker", it leaves the work to a Web Worker.
import { classifyFromSite } from "./from-site.js";

function classifyInWorker(query) {
  const worker = new Worker(new URL("./worker.js", import.meta.url), { type: "module" });
  worker.postMessage(query);
  return new Promise((resolve, reject) => {
    worker.onmessage = ({ data }) => resolve(data);
    worker.onerror = ({ message }) => reject(new Error(message));
  });
}

const isInWorker = new URLSearchParams(location.search).has("worker");
globalThis.outcome = isInWorker
  ? classifyInWorker(location.search)
  : classifyFromSite(location.search);
