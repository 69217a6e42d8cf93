package findings

import "clscope/profiler/analysis"

// repeatedUpload finds data that is sent to the device although it is there already.
type repeatedUpload struct{}

func (repeatedUpload) subscribe(*programEvents) {}

func (repeatedUpload) judge(e *evaluation) {
	f := e.addNeedless("repeated-upload",
		needlessPart{
			kind:     analysis.RepeatedUpload,
			evidence: "%s (%s in all) sent the same bytes to where they already were.",
			advice:   "Upload the data once, before the loop, and again only when it has changed. If a small part changes, upload only that part.",
		},
		needlessPart{
			kind:     analysis.RepeatedToNewBuffer,
			evidence: "%s (%s in all) sent to a new buffer the same bytes as to an earlier one, which no kernel had changed.",
			advice:   "Create the buffer and upload the data once, before the loop, and pass that buffer to every launch.",
		})
	if f != nil {
		return
	}
	f = e.addNeedless("repeated-upload", needlessPart{
		kind:     analysis.RepeatedUnlessChanged,
		evidence: "%s (%s in all) sent the same bytes as an earlier upload, and it is unknown whether a kernel had changed the buffer.",
		advice: "If no kernel changes the buffer, upload the data once, before the loop. clscope cannot see what a kernel from a binary writes. " +
			"For a certain answer, create the buffer with CL_MEM_READ_ONLY, or record with PYOPENCL_NO_CACHE=1 or OPENCV_OPENCL_CACHE_ENABLE=0.",
		doubtful: true,
		caveat:   "This assumes that no kernel changes the buffer.",
	})
	if f != nil {
		f.explained = nil // it may be no fault, so it must hide no other finding
	}
}
