package session

import (
	"debug/elf"
	"os"
	"runtime"
	"slices"
	"strings"
)

// WhyNothing gives the likeliest reason why a program made no recorded call.
func WhyNothing(program string) string {
	if info, err := os.Stat(program); err == nil && info.Mode()&(os.ModeSetuid|os.ModeSetgid) != 0 {
		return program + " is setuid or setgid, so the system keeps the recorder out.\nRun clscope itself as that user."
	}
	const general = "Most likely the program ended before it used OpenCL.\n" +
		"Otherwise the work ran where the recorder cannot follow: in a container, under\n" +
		"sudo, ssh or a job scheduler, or with a cleared environment. Put `clscope record`\n" +
		"inside those, directly before the program."
	f, err := elf.Open(program)
	if err != nil {
		return general
	}
	defer func() { _ = f.Close() }()
	needed, _ := f.ImportedLibraries()
	rpath, _ := f.DynString(elf.DT_RPATH)
	usesLoader := slices.ContainsFunc(needed, func(name string) bool { return strings.HasPrefix(name, "libOpenCL") })
	switch {
	case f.Class == elf.ELFCLASS32 && strings.HasSuffix(runtime.GOARCH, "64"):
		return program + " is a 32-bit program, and the recorder is 64-bit."
	case len(needed) == 0:
		return program + " is statically linked, so it cannot load the recorder.\nIf it starts the real program, record that instead."
	case usesLoader && len(rpath) > 0:
		return program + " finds its loader by RPATH (" + rpath[0] + "),\nand that loader may ignore layers. Try:\n" +
			`  clscope record -- sh -c 'LD_PRELOAD=$CLSCOPE_LIBRARY exec "$@"' - PROGRAM ARG...`
	}
	return general
}
