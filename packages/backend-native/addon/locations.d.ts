/**
 * Ways to load the addon, best first: the one built in a clone, then the packed one. Each may
 * throw.
 */
export declare const addonLocations: readonly (() => unknown)[];
