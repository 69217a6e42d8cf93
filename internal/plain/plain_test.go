package plain

import "testing"

func TestControlsAreSpelledOut(t *testing.T) {
	for in, want := range map[string]string{
		"blur_µ <1>":     "blur_µ <1>",
		"\x1b[2Jx\n":     `\x1b[2Jx\n`,
		"\u009b31m":      `\u009b31m`,
		"a\xffb\u202ec":  `a\xffb\u202ec`,
		"bell\a\x7fdone": `bell\a\x7fdone`,
	} {
		if got := Line(in); got != want {
			t.Errorf("Line(%q) = %q, want %q", in, got, want)
		}
	}
	if got, want := Lines("a\r\n\tb\x1b"), "a\n    b\\x1b"; got != want {
		t.Errorf("Lines = %q, want %q", got, want)
	}
}
