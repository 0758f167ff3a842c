import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["build", "src/kernel-bytes.js"] },
  js.configs.recommended,
  { files: ["src/**"], languageOptions: { globals: globals["shared-node-browser"] } },
  { files: ["*.js"], languageOptions: { globals: globals.node } },
];
