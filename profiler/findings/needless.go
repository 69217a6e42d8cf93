package findings

import (
	"fmt"
	"time"

	"clscope/internal/units"
	"clscope/profiler/analysis"
	"clscope/profiler/whatif"
)

// needlessPart is one kind of needless transfer, as a finding describes it.
type needlessPart struct {
	kind analysis.NeedlessKind
	// evidence has %s for the number of transfers, and then %s for their bytes.
	evidence, advice string
	// doubtful is set if the trace cannot prove that the transfers are needless.
	doubtful bool
	// edit changes the step of one such transfer; nil removes it. caveat is as in whatif.Change.
	edit   func(*whatif.Plan, int)
	caveat string
}

// addNeedless adds one finding for the kinds that cost time, and returns nil if none
// does. The costliest kind gives the advice.
func (e *evaluation) addNeedless(id string, parts ...needlessPart) *finding {
	if e.main == nil {
		return nil
	}
	var main *needlessPart
	var most time.Duration
	for i, part := range parts {
		if n := e.analysis.Needless(part.kind); n.Time > most {
			main, most = &parts[i], n.Time
		}
	}
	// A transfer that runs beside a kernel delays nothing.
	spent := &e.main.total
	saving := min(most, spent[analysis.Transfer]+spent[analysis.Upload]+spent[analysis.Launch]+spent[analysis.FirstUse])
	if main == nil || !e.worthReporting(saving) {
		return nil
	}
	n := e.analysis.Needless(main.kind)
	recurs := n.Count >= minRounds && e.loops
	took := e.withShareOfRun(saving)
	if recurs {
		took = e.withShare(saving)
	} else if share(saving, e.wall) < reportShare {
		return nil
	}
	summary := fmt.Sprintf(main.evidence, units.Plural(n.Count, "transfer"), units.Bytes(n.Bytes)) + " That took " + took + "."
	if n.Sampled > 0 {
		summary += " This is likely, because only samples of the data were compared; `clscope record --data` compares all of it."
	}
	f := e.addSites(e.add(id, summary, main.advice, n.Examples()...), roleTransfer, &n.Sites)
	if f.fixedBy(main.editAll, main.caveat); recurs {
		e.setSaving(f, saving, !main.doubtful)
	} else {
		e.setOneTimeSaving(f, saving, !main.doubtful)
	}
	return f.explains("transfer-bound", "pageable-transfer", "no-overlap", "small-transfers", "sync-per-launch", "hidden-wait", "buffer-churn")
}

// savesBuffer reports whether the change keeps one buffer where this transfer had a new one.
func (part *needlessPart) savesBuffer(s *whatif.Step) bool {
	return part.kind == analysis.RepeatedToNewBuffer || part.kind == analysis.RepeatedUnlessChanged && s.Shape == nil
}

func (part *needlessPart) editAll(p *whatif.Plan) {
	edit := part.edit
	if edit == nil {
		edit = removeTransfer
	}
	notCreated := 0
	for i, s := range p.Steps() {
		switch {
		case s.Has(markNeedless(part.kind)):
			if edit(p, i); part.savesBuffer(s) {
				notCreated++
			}
		case notCreated > 0 && s.Has(markReleased):
			p.Remove(i)
			notCreated--
		}
	}
}
