package extract

import (
	"strings"
	"testing"
)

func TestWhatAnSVMPointerLosesIsNamed(t *testing.T) {
	for _, c := range []struct {
		storage storage
		offset  int
		want    string
	}{
		{storage{IsSVM: true, Start: 2048}, 0, "The 2048 bytes before the SVM pointer with index 1 are not saved"},
		{storage{IsSVM: true}, 56, "lies 56 bytes after another one"},
		{storage{IsSVM: true}, 4096, ""},
		{storage{Start: 2048}, 0, ""},
	} {
		if got := c.storage.aboutSVM(1, c.offset); !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
