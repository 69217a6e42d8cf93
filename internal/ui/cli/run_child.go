package cli

import (
	"slices"

	"clscope/internal/workloads/child"
	"clscope/internal/workloads/lessons"
	"clscope/internal/workloads/triage"
	"clscope/internal/workloads/worker"
)

// childJobs are all that this binary can do as a child of itself.
func childJobs() []child.Server {
	return slices.Concat(
		worker.Jobs(),
		triage.Jobs(),
		lessons.Jobs(),
	)
}
