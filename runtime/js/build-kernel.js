// Compiles the kernel to WebAssembly, into src/kernel.wasm. `npm pack` runs this.
//
// The bytes go into a module too, so that no bundler or server needs to be told about a second file.

import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const here = fileURLToPath(new URL(".", import.meta.url));
const [kernel, build] = [join(here, "../kernel"), join(here, "build")];
const python = process.env.PYTHON ?? (process.platform === "win32" ? "python" : "python3");
const FLAGS = ["-target", "wasm32-wasi", "-mexec-model=reactor", "-msimd128", "-std=c11", "-O3"];
FLAGS.push("-ffp-contract=off", "-s", "-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-Werror");

/** Standard output is npm's, which prints the tarball's name there. */
const run = (program, ...values) => execFileSync(program, values, { stdio: ["ignore", 2, 2] });
const hasZig = (program) => spawnSync(program, ["-m", "ziglang", "version"]).status === 0;

/** Returns a Python that has the C compiler, which is a package of its own. */
function pythonWithZig() {
  const venv = join(build, "compiler");
  const own = join(venv, process.platform === "win32" ? "Scripts" : "bin", "python");
  const found = [python, own].find(hasZig);
  if (found) return found;
  const [pinned] = readFileSync(join(here, "../../constraints.txt"), "utf8").match(/ziglang==\S+/);
  run(python, "-m", "venv", venv);
  run(own, "-m", "pip", "install", "--quiet", pinned);
  return own;
}

mkdirSync(build, { recursive: true });
const sourcesIn = (folder) =>
  readdirSync(join(kernel, folder))
    .filter((name) => name.endsWith(".c") && name !== "instruction_sets.c")
    .map((name) => join(kernel, folder, name));
const sources = [...sourcesIn("."), ...sourcesIn("file")];
sources.push(join(kernel, "sets/simd128.c"), join(kernel, "bindings/wasm.c"));
const output = join(here, "src/kernel.wasm");
run(pythonWithZig(), "-m", "ziglang", "cc", ...FLAGS, ...sources, "-o", output);
const base64 = readFileSync(output, "base64");
writeFileSync(join(here, "src/kernel-bytes.js"), `export default "${base64}";\n`);
