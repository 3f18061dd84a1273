/**
 * For `Bun.build`: every import of onnxruntime becomes one of `runtime`. Other bundlers call this
 * an alias.
 */
export function aliasOnnxRuntime(runtime = "sardonyx/ort") {
  const path = Bun.resolveSync(runtime, import.meta.dir);
  return {
    name: "alias",
    setup: (build) => build.onResolve({ filter: /^onnxruntime-(web|common)/ }, () => ({ path })),
  };
}
