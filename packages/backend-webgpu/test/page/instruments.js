// Wraps WebGPU to count what the backend does, and to act as a faulty GPU.

const COUNTED = {
  pipelines: ["GPUDevice", "createComputePipelineAsync"],
  buffers: ["GPUDevice", "createBuffer"],
  bindGroups: ["GPUDevice", "createBindGroup"],
  querySets: ["GPUDevice", "createQuerySet"],
  destroyed: ["GPUBuffer", "destroy"],
  maps: ["GPUBuffer", "mapAsync"],
  submits: ["GPUQueue", "submit"],
  writes: ["GPUQueue", "writeBuffer"],
  dispatches: ["GPUComputePassEncoder", "dispatchWorkgroups"],
};

const counts = { mappedBytes: 0 };

/** By the name of a method: what is called in its place, with the original first. */
export const faults = {};

function wrap(owner, method, note = () => {}) {
  const { prototype } = globalThis[owner];
  const original = prototype[method];
  prototype[method] = function (...args) {
    note(...args);
    return faults[method]
      ? faults[method](original.bind(this), ...args)
      : original.apply(this, args);
  };
}

export function instrument() {
  wrap("GPUDevice", "createShaderModule");
  wrap("GPUDevice", "popErrorScope");
  for (const [name, [owner, method]] of Object.entries(COUNTED)) {
    counts[name] = 0;
    wrap(owner, method, (_mode, _offset, size) => {
      counts[name]++;
      if (name === "maps") counts.mappedBytes += size;
    });
  }
}

/** How much each count grows during some work. */
export async function countsDuring(work) {
  const before = { ...counts, mappedBytes: 0 };
  counts.mappedBytes = 0;
  await work();
  return Object.fromEntries(Object.keys(counts).map((name) => [name, counts[name] - before[name]]));
}

export async function withFaults(given, work) {
  Object.assign(faults, given);
  try {
    return await work();
  } finally {
    for (const method of Object.keys(given)) delete faults[method];
  }
}

/** A compiler that makes something else of a piece of WGSL. */
export function miscompiling(piece, replacement) {
  return {
    createShaderModule: (proceed, { code }) =>
      proceed({ code: code.replaceAll(piece, replacement) }),
  };
}
