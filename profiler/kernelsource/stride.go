package kernelsource

import (
	"slices"
	"strconv"
)

// Strides reports whether a kernel shares its work among however many work-items a
// dimension has. It looks for a loop that steps by their number, or whose bounds come from
// a division by it. A kernel that takes the global size only as the width of its data
// has neither.
func (s *Source) Strides(kernel string, dimension int) bool {
	st := strideSearch{dimension: strconv.Itoa(dimension), counts: map[string]bool{}, shares: map[string]bool{}}
	names := s.reachable(kernel)
	for known := -1; known < len(st.counts)+len(st.shares); {
		known = len(st.counts) + len(st.shares)
		for _, name := range names {
			for _, f := range s.functions[name] {
				st.learn(name, f.body)
			}
		}
	}
	for _, name := range names {
		for _, f := range s.functions[name] {
			if st.hasLoop(f.body) {
				return true
			}
		}
	}
	return false
}

// reachable returns a function and all that it may call.
func (s *Source) reachable(name string) []string {
	names, seen := []string{name}, map[string]bool{name: true}
	for i := 0; i < len(names); i++ {
		for _, f := range s.functions[names[i]] {
			for _, t := range f.body {
				if s.functions[t.text] != nil && !seen[t.text] {
					names, seen[t.text] = append(names, t.text), true
				}
			}
		}
	}
	return names
}

// strideSearch goes by names alone, whichever function they are in.
type strideSearch struct {
	dimension string
	// counts are the variables and functions whose value comes from the number of work-items
	// or work-groups, and shares those whose value comes from a division by such a number.
	counts, shares map[string]bool
}

// expressionAt returns the tokens from i to the end of their expression.
func (ts tokens) expressionAt(i int) tokens {
	end := i
	for ; end < len(ts) && ts[end].text != ";" && ts[end].text != "," && nesting(ts[end].text) >= 0; end++ {
		if nesting(ts[end].text) > 0 {
			end = ts.closing(end)
		}
	}
	return ts[min(i, len(ts)):min(end, len(ts))]
}

func (st *strideSearch) hasCount(e tokens) bool {
	for i, t := range e {
		if st.counts[t.text] {
			return true
		}
		if argument := e.at(i + 2); (t.text == "get_global_size" || t.text == "get_num_groups") && argument != "" &&
			(!isDigit(argument[0]) || argument[:1] == st.dimension) {
			return true
		}
	}
	return false
}

func (st *strideSearch) hasShare(e tokens) bool {
	for i, t := range e {
		if st.shares[t.text] || t.text == "/" && st.hasCount(e.expressionAt(i+1)) {
			return true
		}
	}
	return false
}

func (st *strideSearch) learn(function string, body tokens) {
	for i, t := range body {
		name := function
		if t.text == "=" && i > 0 && body[i-1].isName() {
			name = body[i-1].text
		} else if t.text != "return" {
			continue
		}
		if value := body.expressionAt(i + 1); st.hasShare(value) {
			st.shares[name] = true
		} else if st.hasCount(value) {
			st.counts[name] = true
		}
	}
}

func (st *strideSearch) hasLoop(body tokens) bool {
	for i, t := range body {
		if t.text != "for" && t.text != "while" || body.at(i+1) != "(" {
			continue
		}
		end := min(body.closing(i+1), len(body))
		header, loop := body[i+2:end], body[i+2:end]
		if body.at(end+1) == "{" {
			loop = body[i+2 : min(body.closing(end+1), len(body))]
		} else if body.at(end+1) == ";" && body.at(i-1) == "}" { // do { … } while (…);
			loop = body[max(0, body.opening(i-1)):end]
		}
		if st.hasShare(header) || st.stepsByCount(loop) {
			return true
		}
	}
	return false
}

// stepsByCount looks for i += count or i = i + count, where the loop also compares i.
func (st *strideSearch) stepsByCount(loop tokens) bool {
	for i, t := range loop {
		name := loop.at(i - 1)
		value := i + 1
		if t.text == "=" && loop.at(i+1) == name && loop.at(i+2) == "+" {
			value = i + 3
		} else if t.text != "+=" {
			continue
		}
		if step := loop.expressionAt(value); st.hasCount(step) && !slices.ContainsFunc(step, func(t token) bool { return t.text == "[" }) && loop.compares(name) {
			return true
		}
	}
	return false
}

// compares reports whether a name is in the same expression as a <, >, <= or >=.
func (ts tokens) compares(name string) bool {
	var named, compared bool
	for _, t := range ts {
		switch t.text {
		case ";", "{", "}":
			named, compared = false, false
		case name:
			named = true
		case "<", ">", "<=", ">=":
			compared = true
		}
		if named && compared {
			return true
		}
	}
	return false
}
