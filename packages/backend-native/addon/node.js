export function addonLocations() {
  // Asking at run time keeps the addon away from bundlers, which cannot embed it.
  const load = process.getBuiltinModule("node:module").createRequire(import.meta.url);
  const names = ["../build/sardonyx.node", `@sardonyx/backend-native-${process.platform}-${process.arch}`];
  return names.map((name) => () => load(name));
}
