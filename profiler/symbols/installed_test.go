package symbols

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAPackageThatPipPutIntoAnyFolderIsInstalled(t *testing.T) {
	root := t.TempDir()
	files := map[string]bool{
		"pyFAI/__init__.py": true, "pyFAI/opencl/__init__.py": true, "pyFAI/opencl/_ext.so": true, "pyfai-2024.5.0.dist-info/RECORD": false,
		"mine/__init__.py": false, "mine.egg-info/PKG-INFO": false, "main.py": false,
	}
	for name := range files {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for name, want := range files {
		if got := installed(filepath.Join(root, name)); got != want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
