package whatif

import (
	"testing"
	"time"
)

func TestAnEditRemovesItsShareOfTheReplaysError(t *testing.T) {
	// The loop was measured at 200, after a start-up of 100.
	tooLong := baseline{length: 304, working: 204, excess: 4}
	for edited, want := range map[time.Duration]time.Duration{304: 0, 202: 100, 100: 200, 404: -100} {
		if got := tooLong.saving(edited); got != want {
			t.Errorf("an edited replay of %d saves %d, want %d", edited, got, want)
		}
	}
}
