package units

import (
	"math"
	"testing"
	"time"
)

func TestSpelling(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{Duration(0), "0 ns"},
		{Duration(999), "999 ns"},
		{Duration(71_240), "71.2 µs"},
		{Duration(999_600), "1.00 ms"},
		{Duration(-1500 * time.Microsecond), "-1.50 ms"},
		{Duration(2 * time.Hour), "7,200 s"},
		{Bytes(512), "512 B"},
		{Bytes(600 << 10), "600 KiB"},
		{Bytes(3 << 29), "1.50 GiB"},
		{Bytes(math.MaxUint64), "16.0 EiB"},
		{Bandwidth(55.2e9), "55.2 GB/s"},
		{Bandwidth(3.111e12), "3,111 GB/s"},
		{Percent(0), "0 %"},
		{Percent(0.0001), "<0.1 %"},
		{Percent(0.052), "5.2 %"},
		{Percent(0.274), "27 %"},
		{Plural(1, "command"), "1 command"},
		{Plural(18240, "command"), "18,240 commands"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}
