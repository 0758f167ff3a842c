// The entry point on Cloudflare Workers, which compile WebAssembly only when they are deployed.

import { useCompiled } from "./kernel.js";
import compiled from "./kernel.wasm";

useCompiled(compiled);

export * from "./index.js";
