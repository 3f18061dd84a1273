/** Ways to load the addon, best first: the one built in a clone, then this platform's package. Each may throw. */
export declare function addonLocations(): (() => unknown)[];
