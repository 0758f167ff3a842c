// What importing a .wasm file gives on Cloudflare Workers.
declare module "*.wasm" {
  const compiled: WebAssembly.Module;
  export default compiled;
}
