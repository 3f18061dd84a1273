/** What importing a `.wasm` file gives on Cloudflare's workerd. */
declare const module: WebAssembly.Module;
export default module;
