// Package sources ties the kernel's C files to the module. Go sees only the folder of a package, so
// without this "go mod vendor" would leave them out, and the build cache would miss their changes.
//
// Programs import "textcnn/go".
package sources

import "embed"

//go:embed kernel/*.c kernel/*.h kernel/algorithm kernel/file kernel/library kernel/sets
//go:embed kernel/unicode/tables.h
var _ embed.FS
