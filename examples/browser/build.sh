#!/bin/sh
# Gathers the page, the runtime and a model in a folder for any static server.
#   examples/browser/build.sh FOLDER [MODEL]
set -eu
root=$(cd "$(dirname "$0")/../.." && pwd)
site=$1
npm install --silent --no-audit --no-fund --no-package-lock --omit=dev --prefix "$root/runtime/js"
modules=$root/runtime/js/node_modules
mkdir -p "$site/vendor" "$site/textcnn"
cp "$root/examples/browser/index.html" "$site"
cp "${2:-$root/artifacts/sentiment.textcnn}" "$site/model.textcnn"
cp "$root"/runtime/js/src/*.js "$site/textcnn"
cp "$modules/fflate/esm/browser.js" "$site/vendor"
# The page fetches these only for a model that the kernel does not cover.
for file in ort.wasm.min.mjs ort-wasm-simd-threaded.mjs ort-wasm-simd-threaded.wasm; do
    cp "$modules/onnxruntime-web/dist/$file" "$site/vendor"
done
