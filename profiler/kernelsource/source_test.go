package kernelsource

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// describe gives r and w for statements that were found, and ? for what is possible.
func describe(u Use) (text string) {
	for _, part := range []struct {
		has, may Use
		letter   string
	}{{HasRead, MayRead, "r"}, {HasWrite, MayWrite, "w"}} {
		if u&part.has != 0 {
			text += part.letter
		} else if u&part.may != 0 {
			text += part.letter + "?"
		}
	}
	if u&Atomic != 0 {
		text += " atomic"
	}
	return text
}

var bodies = map[string]string{
	"":                                    "",
	"p[i] = 1;":                           "w",
	"x = 2 * p[i] + p[i + 1];":            "r",
	"x = q[p[i]]; q[p[0]] = 1;":           "r",
	"p[i] += 1;":                          "rw",
	"++p[i];":                             "rw",
	"if (p[i] == 1) x = 1;":               "r",
	"*p = 1;":                             "w",
	"if (i) *p = 1; else *p = 2;":         "w",
	"*(p + i) = 1;":                       "w",
	"*p++ = 1;":                           "w",
	"x = y * *p;":                         "r",
	"x = y & p[0];":                       "r",
	"(p[i]).xy = 1;":                      "w",
	"x = p[i].s0;":                        "r",
	"p->cells[3] = 1;":                    "w",
	"global int *c = p[i].cells;":         "rw?",
	"p += 4; if (p && i) x = 1;":          "",
	"s.p = 1; /* p[0] = 1; */":            "",
	"((global int *)p)[i] = 1;":           "w",
	"*(global int *)(p + 4 * i) = 1;":     "w",
	"x = *(global const int *)(p + i);":   "r",
	"global int *a = p + i; x = a[0];":    "r",
	"global int *a = &p[i]; *a = 0;":      "w",
	"a = i ? p : q; b = a; b[0] = 1;":     "w",
	"s.member = p;":                       "r?w?",
	"*pp = p;":                            "r?w?",
	"list[0] = p;":                        "r?w?",
	"x = (size_t)p;":                      "r?w?",
	"unknown(p);":                         "r?w?",
	"x = vload4(i, p + 2);":               "r",
	"vstore4(v, 0, &p[i]);":               "w",
	"atomic_add(&p[i], 1);":               "rw atomic",
	"atomic_inc(p); p[1] = 0;":            "rw",
	"put(1, p + i);":                      "w",
	"put(p[0], q);":                       "r",
	"SET(p[i], 2);":                       "w",
	"x = GET;":                            "r",
	"PASTE(vstore, WIDTH)(v, i, p);":      "w",
	"\n#if WIDTH > 4\np[0] = 1;\n#endif":  "",
	"\n#if WIDTH == 4\np[0] = 1;\n#endif": "w",
	"\n#ifdef cl_khr_fp64\np[0] = 1;\n#else\nx = p[0];\n#endif":                               "r?w?",
	"\n#if defined(A) && __X\np[0] = 1;\n#elif !(WIDTH % 2)\nx = *p;\n#else\n*p = 1;\n#endif": "r",
	"__global float *z = (__global float *) ((__global char *) p + offset); z[i] = 2 * x[i];": "w",
}

func program(body string) string {
	return `#define SET(to, value) (to) = (value)
#define GET p[0]
#define JOIN(a, b) a##b
#define PASTE(a, b) JOIN(a, b)
void put(int value, global int *to) { to[0] = value; }
kernel __attribute__((reqd_work_group_size(1, 1, 1))) void k(global int *q, global int *restrict p) { ` + body + "\n}"
}

func TestWhatAKernelDoesWithAnArgument(t *testing.T) {
	for body, want := range bodies {
		uses := Parse(program(body), "-cl-mad-enable -D WIDTH=4").Kernel("k", 2)
		if len(uses) != 2 || describe(uses[1]) != want {
			t.Errorf("%s: got %v, want %q", body, uses, want)
		}
	}
}

func TestDeclarations(t *testing.T) {
	for source, want := range map[string]string{
		"void k(const global int *p) { unknown(p); }":                                     "r?",
		"void k(__constant int *p) { unknown(p); }":                                       "r?",
		"void k(global int *const p) { unknown(p); }":                                     "r?w?",
		"void k(const global int *p) { ((global int *)p)[0] = 1; }":                       "w",
		"void k(image2d_t p) { x = read_imagef(p, s, c) * get_image_width(p); }":          "r",
		"void k(write_only image2d_t p) { write_imagef(p, c, v); }":                       "w",
		"#include \"a.h\"\nvoid k(global int *p) { x = p[0]; }":                           "rw?",
		"#ifdef __A\nvoid k(global int *p) { *p = 1; }\n#else\nvoid k(int *p) {}\n#endif": "w?",
	} {
		if uses := Parse(source, "").Kernel("k", 1); len(uses) != 1 || describe(uses[0]) != want {
			t.Errorf("%s: got %v, want %q", source, uses, want)
		}
	}
}

func TestAKernelThatDoesNotMatchIsUnknown(t *testing.T) {
	s := Parse("void k(global int *a\n#ifdef __A\n, global int *b\n#endif\n) { *a = 1; }", "")
	if s.Kernel("k", 1) != nil || s.Kernel("other", 1) != nil || s.Kernel("k", 2) == nil {
		t.Error("the number of arguments was not checked")
	}
}

func TestMacrosThatMultiplyAreRefused(t *testing.T) {
	source := "#define M0 x x\n"
	for i := range 40 {
		source += "#define M" + strings.Repeat("0", i+2) + strings.Repeat(" M"+strings.Repeat("0", i+1), 2) + "\n"
	}
	if uses := Parse(source+"void k(int *p) { M"+strings.Repeat("0", 41)+" }", "").Kernel("k", 1); uses != nil {
		t.Errorf("got %v", uses)
	}
}

func checkConsistent(t interface{ Fatalf(string, ...any) }, source string) {
	for _, u := range Parse(source, "-DWIDTH=4").Kernel("k", 2) {
		if u&HasRead != 0 && u&MayRead == 0 || u&(HasWrite|Atomic) != 0 && u&MayWrite == 0 {
			t.Fatalf("%q gives %b", source, u)
		}
	}
}

func TestAnySequenceOfTokensIsRead(t *testing.T) {
	pieces := strings.Fields(`p p p q ( ) [ ] { } * & = + , ; . -> ? : ++ put SET GET PASTE if return 1 " ## #`)
	pieces = append(pieces, "\n#if", "\n#else\n", "\n#endif\n", "\n#define", "\n", "defined")
	rapid.Check(t, func(t *rapid.T) {
		for range 20 {
			checkConsistent(t, program(strings.Join(rapid.SliceOf(rapid.SampledFrom(pieces)).Draw(t, "body"), " ")))
		}
	})
}

func FuzzSource(f *testing.F) {
	for body := range bodies {
		f.Add(program(body))
	}
	f.Fuzz(func(t *testing.T, source string) {
		checkConsistent(t, source)
		Parse(source, "").Strides("k", 0)
	})
}
