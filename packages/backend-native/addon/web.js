export function addonLocations() {
  return [];
}
