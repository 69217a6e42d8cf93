// Package kernels holds the OpenCL C source of clscope's own programs.
package kernels

import "embed"

//go:embed *.cl
var files embed.FS

// Source returns the file name + ".cl". The names are fixed when clscope is
// built, so an unknown one is a bug and panics.
func Source(name string) string {
	source, err := files.ReadFile(name + ".cl")
	if err != nil {
		panic(err)
	}
	return string(source)
}
