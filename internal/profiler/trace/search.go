package trace

import "sort"

// firstAfter returns the first index from lo up to hi whose time is after t, or
// hi. Times must be in order.
func firstAfter(t Time, lo, hi int64, timeAt func(int64) Time) int64 {
	return lo + int64(sort.Search(int(hi-lo), func(i int) bool { return timeAt(lo+int64(i)) > t }))
}
