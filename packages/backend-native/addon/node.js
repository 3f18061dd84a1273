function load(path) {
  // Asking at run time keeps the addon away from bundlers, which cannot embed it.
  return process.getBuiltinModule("node:module").createRequire(import.meta.url)(path);
}

export const addonLocations = [
  () => load("../build/sardonyx.node"),
  () => load(`../platforms/${process.platform}-${process.arch}/sardonyx.node`),
];
