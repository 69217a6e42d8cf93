package findings

import (
	"clscope/profiler/analysis"
	"clscope/profiler/whatif"
)

// unusedTransfer finds data that is moved and then not used.
type unusedTransfer struct{}

func (unusedTransfer) subscribe(*programEvents) {}

func (unusedTransfer) judge(e *evaluation) {
	const hostStays = "The host's time to prepare that data is still included."
	e.addNeedless("unused-transfer",
		needlessPart{
			kind:     analysis.UnreadUpload,
			evidence: "%s (%s in all) sent data that was overwritten or freed before any command read it.",
			advice:   "Remove the upload, or check that the kernel was meant to read this buffer.",
			caveat:   hostStays,
		},
		needlessPart{
			kind:     analysis.UploadToOutput,
			evidence: "%s (%s in all) filled a buffer that the next kernel writes and does not read.",
			advice:   "If the kernel writes every element, create the buffer without data and leave the upload out. In PyOpenCL, use array.empty.",
			caveat:   hostStays,
			doubtful: true,
		},
		needlessPart{
			kind:     analysis.RepeatedDownload,
			evidence: "%s (%s in all) fetched a range again that no command had written since it was last fetched.",
			advice:   "Read the data once, and keep the copy on the host.",
		},
		needlessPart{
			kind:     analysis.FetchForWriting,
			evidence: "%s (%s in all) fetched the old contents of a buffer for a map that only writes.",
			advice:   "If the host writes the whole range, map it with CL_MAP_WRITE_INVALIDATE_REGION instead of CL_MAP_WRITE.",
			edit:     func(p *whatif.Plan, i int) { p.SetRunning(i, 0) },
			doubtful: true,
		})
}
