import type { Device } from "@sardonyx/core/plugin";
import { checkRoomForWeights } from "./memory/weight-space.ts";
import type { SimdBuffer, Workspace } from "./memory/workspace.ts";
import { prepareSegment } from "./segment.ts";
import { Weights } from "./weights.ts";

/** Runs a session's nodes on a host. */
export function createDevice(workspace: Workspace, release: () => void): Device<SimdBuffer> {
  const weights = new Weights(workspace);
  return {
    prepare: (segment) => prepareSegment(segment, workspace, weights),
    loadWeights: (control) => weights.load(control),
    checkRoomForWeights: (bytes) => checkRoomForWeights(workspace.host, workspace.heap, bytes),
    upload: (tensor) => workspace.upload(tensor),
    download: (buffer) => workspace.download(buffer),
    uploadInPieces: (tensor, pause) => workspace.uploadInPieces(tensor, pause),
    downloadInPieces: (buffer, pause) => workspace.downloadInPieces(buffer, pause),
    read: (buffer) => workspace.download(buffer),
    resize: (buffer, axis, kept, size) => workspace.resize(buffer, axis, kept, size),
    dispose: (buffer) => workspace.dispose(buffer),
    release,
  };
}
