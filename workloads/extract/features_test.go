//go:build linux && cgo

package extract

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"clscope/internal/testbed"
	"clscope/workloads/launch"
	"clscope/workloads/replay"
)

// casesWithFeatures is cases, on PoCL under the layer in testdata/features.c.
func casesWithFeatures(t *testing.T) string {
	t.Helper()
	program := cases(t, testbed.PoCL)
	t.Setenv("OPENCL_LAYERS", testbed.Compile(t, filepath.Join(testbed.Root(t), "workloads/extract/testdata/features.c"), "-shared", "-fPIC"))
	return program
}

func TestAProgramFromILIsSaved(t *testing.T) {
	s := extractOne(t, Options{Command: []string{casesWithFeatures(t), "il"}, Kernel: "advance"})
	p := s.Launch.Program
	il, err := os.ReadFile(filepath.Join(s.Folder, p.IL))
	if err != nil || !strings.HasPrefix(string(il), "\x03\x02\x23\x07kernel") || p.Options != "-w" || s.Launch.Origin.NotSaved != nil {
		t.Errorf("%+v with %q, %v", s.Launch, il, err)
	}
	if !strings.Contains(replay.Experiments(p), "intermediate language") {
		t.Errorf("the experiments are %q", replay.Experiments(p))
	}
	t.Setenv("OPENCL_LAYERS", "")
	if _, err := replay.Check(t.Context(), s.Folder, "", 0); err == nil || !strings.Contains(err.Error(), "intermediate language") && !strings.Contains(err.Error(), "WithIL") {
		t.Errorf("a driver that refuses the IL gave %v", err)
	}
}

func TestSpecializationConstantsAreNamed(t *testing.T) {
	program := casesWithFeatures(t)
	for _, name := range []string{"specialized", "specialized_linked", "specialized_binary"} {
		t.Run(name, func(t *testing.T) {
			result, _, err := try(t, Options{Command: []string{program, name}, Kernel: "advance"})
			if err != nil {
				t.Fatal(err)
			}
			s := result.Saved[0]
			if lacks := s.Launch.Origin.NotSaved; len(lacks) != 1 || !strings.Contains(lacks[0], "specialization constants") {
				t.Errorf("not saved: %q", lacks)
			}
			if r, err := replay.Check(t.Context(), s.Folder, "", 0); err != nil || r.Output.Match != launch.Differs {
				t.Errorf("with the default value, the replay gave %v, %v", r.AboutOutput(), err)
			}
		})
	}
}

func TestAPipeIsNamed(t *testing.T) {
	_, printed, err := try(t, Options{Command: []string{casesWithFeatures(t), "piped"}, Kernel: "take"})
	if err == nil || !strings.Contains(err.Error(), "index 1 is a pipe") || printed == "" {
		t.Errorf("printed %q; %v", printed, err)
	}
}
