/**
 * The plain build, on hosts that forbid compiling at run time and import a `.wasm` file as a module
 * instead.
 */
export declare const precompiled: WebAssembly.Module | undefined;
