package worker

import "clscope/internal/profiler/trace"

func mark(trace.MarkKind, string) {}

func missingLoader() error { return nil }

func (r *Run) noteRival(trace.MarkKind) {}

func (r *Run) noteWorkload() {}

func (r *Run) inFlight() string { return "" }
