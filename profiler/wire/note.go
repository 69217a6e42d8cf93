package wire

import (
	"encoding/json"
	"time"

	"clscope/profiler/trace"
)

// Note is what a session adds to a recording. One field is set.
type Note struct {
	// Session is the first record of every recording; its time is the origin.
	Session *Session `json:"session,omitempty"`
	// Process opens a stream, and Gone ends the stream with that number.
	Process *Process `json:"process,omitempty"`
	Gone    uint32   `json:"gone,omitempty"`
	// Mark is one that comes from outside the traced processes.
	Mark       *Mark           `json:"mark,omitempty"`
	Neighbours *Neighbours     `json:"neighbours,omitempty"`
	Workload   *trace.Workload `json:"workload,omitempty"`
	DriverCost *DriverCost     `json:"driver_cost,omitempty"`
	Unrecorded *Unrecorded     `json:"unrecorded,omitempty"`
	// Installed is one of the host's GPUs, which the program did not use.
	Installed *InstalledGPU `json:"installed_gpu,omitempty"`
	// StoppedSince is the host time at which the job was stopped. It resumes at the
	// time of the note.
	StoppedSince int64 `json:"stopped_since,omitempty"`
	// OwnCPU is as in trace.Source.
	OwnCPU time.Duration `json:"own_cpu_ns,omitempty"`
	// Notice is added to Trace.Notices.
	Notice string      `json:"notice,omitempty"`
	Exit   *trace.Exit `json:"exit,omitempty"`
	// Saved ends a copy that was taken on purpose while the run went on.
	Saved bool `json:"saved,omitempty"`
	// End says that nothing is missing after this record.
	End bool `json:"end,omitempty"`
}

// Session describes a recording.
type Session struct {
	Version string   `json:"version"`
	Command []string `json:"command"`
	Host    string   `json:"host"`
	// Boot identifies the host clock: recordings that share it align exactly.
	Boot     string    `json:"boot"`
	Started  time.Time `json:"started"`
	HostOnly bool      `json:"host_only,omitempty"`
	Sample   float64   `json:"sample,omitempty"`
	Imported bool      `json:"imported,omitempty"`
	// Data says that all the host data of transfers is hashed.
	Data bool `json:"data,omitempty"`
	// Mine has the paths that the user has named as their own code.
	Mine []string `json:"mine,omitempty"`
	// Measured says that only time between measure marks is to be counted.
	Measured bool `json:"measured,omitempty"`
}

// Process describes the writer of a stream.
type Process struct {
	Stream uint32 `json:"stream"`
	PID    int    `json:"pid"`
	Name   string `json:"name"`
	Via    string `json:"via"`
}

// Unrecorded reports on the processes that use OpenCL and cannot be recorded.
type Unrecorded struct {
	// Began counts those that are new since the last such note.
	Began uint64 `json:"began,omitempty"`
	// Running says whether any of them runs from the time of the note on.
	Running bool `json:"running"`
}

// Mark is a trace.Mark at the note's time.
type Mark struct {
	Kind trace.MarkKind `json:"kind"`
	Text string         `json:"text"`
}

// Neighbours is one look at who else uses a device.
type Neighbours struct {
	// Stream and Device name the device as one of the processes defined it.
	Stream uint32 `json:"stream"`
	Device uint64 `json:"device"`
	// Source and Problem are as in trace.Watch.
	Source  string `json:"source,omitempty"`
	Problem string `json:"problem,omitempty"`
	// From and To are the host times that the look covers.
	From  int64  `json:"from"`
	To    int64  `json:"to"`
	Users []User `json:"users,omitempty"`
	// Own is what the recorded processes used in that time. It is nil unless the device is a CPU.
	Own *trace.CPUTime `json:"own,omitempty"`
}

// DriverCost is for the recording's devices of one model. It follows their
// definitions, and may follow the end of their streams.
type DriverCost struct {
	Model trace.DeviceModel `json:"device"`
	trace.DriverCost
}

// InstalledGPU has those fields of a trace.DeviceInfo that choosing a device needs.
type InstalledGPU struct {
	Name             string `json:"name"`
	Platform         string `json:"platform"`
	SharesHostMemory bool   `json:"shares_host_memory,omitempty"`
}

// User is a process that was active on a device.
type User struct {
	PID        int    `json:"pid"`
	Name       string `json:"name"`
	Competitor bool   `json:"rival,omitempty"`
	// Share is as in trace.Usage.
	Share float64 `json:"share"`
}

// Note decodes a KindNote record.
func (r Record) Note() (Note, error) {
	var record NoteRecord
	record.Decode(r)
	var n Note
	err := json.Unmarshal([]byte(record.JSON), &n)
	return n, err
}
