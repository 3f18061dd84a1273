import type { Device } from "@sardonyx/core/plugin";
import type { Host } from "./host.ts";
import { type SimdBuffer, Workspace } from "./memory/workspace.ts";
import { prepareSegment } from "./segment.ts";
import { Weights } from "./weights.ts";

/** Runs a session's nodes on a host. It takes all of the host's memory as free, whatever was there before. */
export function createDevice(host: Host, memoryLimit: number, release: () => void): Device<SimdBuffer> {
  const workspace = new Workspace(host, memoryLimit);
  const weights = new Weights(workspace);
  return {
    prepare: (segment) => prepareSegment(segment, workspace, weights),
    upload: (tensor) => workspace.upload(tensor),
    download: (buffer) => workspace.download(buffer),
    read: (buffer) => workspace.download(buffer),
    resize: (buffer, axis, kept, size) => workspace.resize(buffer, axis, kept, size),
    dispose: (buffer) => workspace.dispose(buffer),
    release,
  };
}
