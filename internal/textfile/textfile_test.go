package textfile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

func TestEveryWayOfSavingReadsAlike(t *testing.T) {
	encodings := map[string]encoding.Encoding{
		"UTF-8":         unicode.UTF8,
		"UTF-8 BOM":     unicode.UTF8BOM,
		"UTF-16LE":      unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
		"UTF-16BE":      unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
		"UTF-16LE, BOM": unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		"UTF-16BE, BOM": unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	}
	for name, e := range encodings {
		for _, want := range []string{"", "a", strings.Repeat("// 一 µs 😀\n\nkernel\n", 400)} {
			for _, ending := range []string{"\n", "\r\n", "\r"} {
				saved, err := e.NewEncoder().String(strings.ReplaceAll(want, "\n", ending))
				if err != nil {
					t.Fatal(err)
				}
				got, err := io.ReadAll(NewReader(iotest.OneByteReader(strings.NewReader(saved)), int64(len(saved))))
				if err != nil || string(got) != want {
					t.Errorf("%s with %q: got %.40q, %v; want %.40q", name, ending, got, err, want)
				}
			}
		}
	}
}

func TestLimit(t *testing.T) {
	path := filepath.Join(t.TempDir(), "big.cl")
	if err := os.WriteFile(path, []byte("12345"), 0o600); err != nil {
		t.Fatal(err)
	}
	if text, err := Read(path, 5); err != nil || string(text) != "12345" {
		t.Errorf("at the limit: %q, %v", text, err)
	}
	if _, err := Read(path, 4); !errors.Is(err, ErrTooLarge) || !strings.Contains(err.Error(), "big.cl is larger than the limit of 4 B") {
		t.Errorf("past the limit: %v", err)
	}
	if _, err := io.ReadAll(NewReader(strings.NewReader("12345"), 4)); !errors.Is(err, ErrTooLarge) {
		t.Errorf("a stream past the limit: %v", err)
	}
	if _, err := Read(filepath.Dir(path), 1<<20); err == nil {
		t.Error("a folder was read as text")
	}
}
