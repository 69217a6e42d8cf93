package symbols

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// installedPath matches the folders of the system and of package managers, the
// Python interpreter, and the C++ headers of OpenCL, which many projects copy.
var installedPath = regexp.MustCompile(strings.Join([]string{
	`^(/usr(/local)?)?/(lib|lib32|lib64|libexec|bin|sbin|include|share)/`,
	`^/usr/local/(cuda|nvidia|go)[^/]*/`,
	`^/opt/(rocm|intel|cuda|nvidia|amdgpu)[^/]*/`,
	`^/(nix/store|gnu/store|snap|rustc)/`,
	`/(site-packages|dist-packages|node_modules|vcpkg_installed|_deps|\.conan2?|\.rustup|\.cargo/(registry|git)|pkg/mod|opt/spack)/`,
	`/lib/python\d[^/]*/`,
	`/(lib)?python[\d.]*t?(\.so[\d.]*)?$`,
	`/(cl|cl2|opencl)\.hpp$`,
	`/boost/compute/`,
}, "|"))

// installed reports whether a source file or a module is not the user's own code.
func installed(path string) bool {
	if strings.HasPrefix(path, "<") {
		// Python gives such names to code that has no file. These are the user's input.
		return path != "<stdin>" && path != "<string>" && !strings.HasPrefix(path, "<ipython-input") && !strings.HasPrefix(path, "<python-input")
	}
	return installedPath.MatchString(path) || inEnvironment(path) || inWheel(path)
}

var prefixLibrary = regexp.MustCompile(`/lib(64)?/([^/]+/)?lib[^/]+\.so[\d.]*$`)

// inPrefix reports whether a module is a shared library in the lib folder of some
// installation, such as ~/opt/clblast/lib. The user's own library may be there too,
// so this counts only for code without debug information.
func inPrefix(module string) bool {
	return prefixLibrary.MatchString(module) && !strings.Contains(module, "/build")
}

// inEnvironment reports whether a file belongs to a conda or Python environment.
func inEnvironment(path string) bool {
	for dir := filepath.Dir(path); filepath.IsAbs(dir) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		name := filepath.Base(dir)
		if name != "bin" && name != "lib" && name != "include" && !strings.HasSuffix(name, "-conda-linux-gnu") {
			continue
		}
		for _, marker := range [...]string{"conda-meta", "pyvenv.cfg"} {
			if _, err := os.Stat(filepath.Join(filepath.Dir(dir), marker)); err == nil {
				return true
			}
		}
	}
	return false
}

// inWheel reports whether a file belongs to a Python package that was installed into any
// folder, as with pip's --target. Its NAME-VERSION.dist-info then lies beside it.
func inWheel(path string) bool {
	var top string
	for dir := filepath.Dir(path); filepath.IsAbs(dir) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "__init__.py")); err != nil {
			break
		}
		top = dir
	}
	if top == "" {
		return false
	}
	beside, _ := os.ReadDir(filepath.Dir(top)) // without it, the package counts as the user's
	return slices.ContainsFunc(beside, func(entry os.DirEntry) bool {
		name, rest, _ := strings.Cut(entry.Name(), "-")
		return strings.EqualFold(name, filepath.Base(top)) && strings.HasSuffix(rest, ".dist-info")
	})
}

// The modules whose frames say nothing about a program.
var (
	cRuntime    = regexp.MustCompile(`/(libc|libpthread|ld-linux[^/]*|ld-musl[^/]*)(-[\d.]+)?\.so[\d.]*$`)
	loader      = regexp.MustCompile(`/libOpenCL[^/]*$`)
	interpreter = regexp.MustCompile(`/(lib)?python[\d.]*t?(\.so[\d.]*)?$`)
)
