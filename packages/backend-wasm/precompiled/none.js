export const precompiled = undefined;
