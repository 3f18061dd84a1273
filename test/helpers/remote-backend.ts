import { cpuBackend } from "@sardonyx/backend-cpu";
import { describeInput } from "@sardonyx/core/plugin";

const nextTask = () => new Promise((resolve) => setImmediate(resolve));

/**
 * A backend in the manner of a GPU's: it has no linear memory, its buffers are opaque handles, and
 * it answers late. It computes with cpu's kernels, throws if core breaks the contract, and keeps a
 * `log` of what core asked of it.
 */
export function createRemoteBackend({
  name = "remote",
  priority = -1,
  lacks = [],
  types,
  operators,
} = {}) {
  const buffers = new Map();
  const log = {
    buffers,
    segments: [],
    ran: [],
    devices: 0,
    planned: 0,
    livePlans: 0,
    uploads: 0,
    downloads: 0,
  };
  /**
   * A test may set `prepare`, `plan`, `upload`, `run` or `download`, to be called before that
   * operation.
   */
  const hooks = {};

  function store(tensor) {
    const handle = Object.freeze({ type: tensor.type, dims: tensor.dims });
    buffers.set(handle, tensor);
    return handle;
  }

  function load(handle) {
    if (!buffers.has(handle)) throw new Error("core used a buffer that is disposed or foreign");
    return buffers.get(handle);
  }

  function start() {
    const cpu = cpuBackend.start({ threads: 1 });
    let state = "idle";
    const begin = (operation) => {
      if (state !== "idle") {
        throw new Error(`core called ${operation} on a device that is ${state}`);
      }
      hooks[operation]?.();
    };
    const later = async (operation, work) => {
      begin(operation);
      state = "busy";
      try {
        await nextTask();
        return await work();
      } finally {
        state = "idle";
      }
    };

    function plan(prepared, operatorNames, operandOf) {
      begin("plan");
      const inner = prepared.plan(operandOf);
      let isDisposed = false;
      log.planned++;
      log.livePlans++;
      return {
        run: (inputs, { onTime }) =>
          later("run", async () => {
            if (isDisposed) throw new Error("core ran a plan that it had disposed");
            log.ran.push(...operatorNames);
            // Once a GPU has its commands, it cannot pause.
            return (await inner.run(inputs.map(load), { onTime, pause() {} })).map(store);
          }),
        dispose() {
          isDisposed = true;
          log.livePlans--;
        },
      };
    }

    log.devices++;
    return {
      prepare(segment) {
        begin("prepare");
        const operatorNames = segment.nodes.map(({ operator }) => operator.name);
        log.segments.push(operatorNames);
        const prepared = cpu.prepare(segment);
        return { plan: (operandOf) => plan(prepared, operatorNames, operandOf) };
      },
      upload(tensor) {
        begin("upload");
        log.uploads++;
        return store(cpu.upload(tensor));
      },
      download: (handle) =>
        later("download", () => {
          log.downloads++;
          return cpu.download(load(handle));
        }),
      dispose(handle) {
        load(handle);
        buffers.delete(handle);
      },
      async release() {
        await later("release", () => log.devices--);
        state = "released";
      },
    };
  }

  function supports(node) {
    if (lacks.includes(node.operator.name)) return `${name} has no kernel for it`;
    if (types && !types.includes(node.inputs[0].type)) {
      return `${describeInput(node, 0)}; ${name} has ${types.join(", ")}`;
    }
    return cpuBackend.supports(node);
  }

  return { name, priority, operators, supports, start: async () => start(), log, hooks };
}
