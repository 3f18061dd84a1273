export const addonLocations = [];
