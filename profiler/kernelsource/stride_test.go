package kernelsource

import "testing"

func TestOnlyALoopOverTheWorkItemsStrides(t *testing.T) {
	const helpers = "#define EACH(i, n) for (int i = get_global_id(0); i < n; i += get_global_size(0))\n" +
		"int all(void) { return get_num_groups(0) * get_local_size(0); }\n" +
		"kernel void other(global int *a, int n) { EACH(j, n) a[j]++; }\n"
	for body, want := range map[string]bool{
		"for (int i = get_global_id(0); i < n; i += get_global_size(0)) a[i]++;":                       true,
		"size_t step = get_global_size(0), i; for (i = get_global_id(0); i < n; i = i + step) a[i]++;": true,
		"EACH(i, n) a[i]++;": true,
		"int i = get_global_id(0); while (i < n) { a[i]++; i += all(); }":                                       true,
		"int i = get_global_id(0); do { a[i]++; i += all(); } while (i < n);":                                   true,
		"int part = (n + all() - 1) / all(), from = part * get_global_id(0); for (int i = 0; i < part; i++) {}": true,

		"int w = get_global_size(0), i = get_global_id(1) * w + get_global_id(0); a[i] = min(a[i], n);": false,
		"int w = get_global_size(0); for (int k = 0; k < w; k++) a[get_global_id(0)] += a[k * w];":      false,
		"int w = get_global_size(0), s = 0; for (int k = 0; k < n; k++) { if (s < 9) s += a[k * w]; }":  false,
		"for (int i = get_global_id(1); i < n; i += get_global_size(1)) a[i]++;":                        false,
		"for (int i = get_local_id(0); i < n; i += get_local_size(0)) a[i] = get_global_size(0);":       false,
		"for (": false,
	} {
		if got := Parse(helpers+"kernel void k(global int *a, int n) { "+body+" }", "").Strides("k", 0); got != want {
			t.Errorf("%s: got %v", body, got)
		}
	}
}
