// Each view starts this worker, and names the engine that it is to load and expose.
import { expose } from "comlink";

const ENGINES = {
  flow: () => import("./flow/engine.ts"),
  digit: () => import("./digit/engine.ts"),
  model: () => import("./model/engine.ts"),
  search: () => import("./search/engine.ts"),
};

export type Engines = {
  [Name in keyof typeof ENGINES]: Awaited<ReturnType<(typeof ENGINES)[Name]>>;
};

self.onmessage = ({ data: name, ports: [port] }: MessageEvent<keyof Engines>) => {
  ENGINES[name]().then((engine) => expose(engine, port), reportError);
};
