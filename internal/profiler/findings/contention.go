package findings

import (
	"fmt"
	"strings"
	"time"

	"clscope/internal/profiler/analysis"
	"clscope/internal/profiler/trace"
	"clscope/internal/units"
)

// namedNeighbours is how many a summary names.
const namedNeighbours = 2

// contention reports other processes that used a device beside our commands.
// The analysis keeps its baselines across knob changes, so this covers the whole run.
type contention struct{ *run }

func (r *contention) judge(v *verdicts) {
	for _, d := range r.trace.Devices {
		c := v.analysis.Contention(d)
		wall := v.analysis.Account(d).Time.Total()
		lost, known := c.Lost()
		if len(c.Neighbours) == 0 || known && share(lost, wall) < noiseShare || !known && share(c.Contended, wall) < warnShare {
			continue
		}
		summary := fmt.Sprintf("%s was also used by %s.", d.Name, describeNeighbours(c.Neighbours))
		if known {
			summary += fmt.Sprintf(" Against their quiet times, our commands likely lost %s (%s of the run).", units.Duration(lost), units.Percent(share(lost, wall)))
		} else {
			summary += " There was no quiet time to compare with, so the time lost is unknown."
		}
		advice := "Timings taken meanwhile include its work. Stop it, or choose another device, and measure again."
		f := v.note("contention", summary, advice, r.during(d, &c.Neighbours[0]))
		if known {
			f.MaxSaving, f.SavingKnown, f.weight = lost, true, lost
			f.warnIf(share(lost, wall) >= warnShare)
		}
	}
}

func describeNeighbours(all []analysis.Presence) string {
	var names []string
	for _, n := range all[:min(len(all), namedNeighbours)] {
		name := n.Name
		if n.PID != 0 {
			name += fmt.Sprintf(" (pid %d)", n.PID)
		}
		names = append(names, fmt.Sprintf("%s for %s between %s and %s", name,
			units.Duration(n.Active), units.Duration(time.Duration(n.From)), units.Duration(time.Duration(n.To))))
	}
	if more := len(all) - len(names); more > 0 {
		names = append(names, units.Plural(more, "other"))
	}
	return strings.Join(names, ", and ")
}

// during returns the last command that was enqueued before the neighbour left.
func (r *contention) during(d *trace.Device, n *analysis.Presence) witness {
	for _, q := range r.trace.Queues {
		if first, end := q.Range(); q.Device == d && first < end {
			id := q.Command(max(first, q.Search(n.To)-1))
			return witness{id, r.trace.Command(id).Begin}
		}
	}
	return witness{trace.NoCommand, n.From}
}
