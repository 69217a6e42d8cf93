package trace

import (
	"strings"
	"time"
)

// DeviceType holds the bits of CL_DEVICE_TYPE.
type DeviceType uint64

// The types that matter to analysis.
const (
	DeviceCPU         DeviceType = 1 << 1
	DeviceGPU         DeviceType = 1 << 2
	DeviceAccelerator DeviceType = 1 << 3
)

func (d DeviceType) String() string {
	switch {
	case d&DeviceCPU != 0:
		return "cpu"
	case d&DeviceGPU != 0:
		return "gpu"
	case d&DeviceAccelerator != 0:
		return "accelerator"
	case d == 0:
		return "unknown"
	}
	return "other"
}

// DeviceInfo is what a driver says of a device. Zero means that it did not say.
type DeviceInfo struct {
	Name, Platform, Vendor, Driver, Version string
	// PCI is "0000:3b:00.0"; UUID is 32 hexadecimal digits.
	PCI, UUID string
	// Slot tells apart devices that are otherwise alike: its place in its
	// platform's list.
	Slot uint64
	Type DeviceType
	// SharesHostMemory is CL_DEVICE_HOST_UNIFIED_MEMORY.
	SharesHostMemory bool
	// Watchdog is set if the driver says that it kills long kernels.
	Watchdog                   bool
	ComputeUnits, MaxGroup     uint64
	MaxItems                   Extent
	MemoryBytes, MaxAllocBytes uint64
	LocalBytes                 uint64
	TimerResolution            time.Duration
}

// Discrete reports whether transfers to the device are known to cross a bus, such as PCIe.
func (d *DeviceInfo) Discrete() bool {
	return d.Type != 0 && d.Type&DeviceCPU == 0 && !d.SharesHostMemory
}

// Simulator reports whether the device only imitates one. Oclgrind claims to be of every type.
func (d *DeviceInfo) Simulator() bool {
	const every = DeviceCPU | DeviceGPU | DeviceAccelerator
	return d.Type&every == every || strings.Contains(d.Name, "Oclgrind") || strings.Contains(d.Name, "FPGA Emulation")
}

// RunsOnCPU reports whether the host's processor runs the kernels. A software
// renderer may call itself a GPU.
func (d *DeviceInfo) RunsOnCPU() bool {
	return d.Type&DeviceCPU != 0 || d.Simulator() || strings.Contains(d.Name, "llvmpipe") || strings.Contains(d.Name, "SwiftShader")
}

// Device is one device of one host, shared by all the processes that use it.
type Device struct {
	DeviceInfo
	// Index is its place in Trace.Devices.
	Index int
	Host  string
	Clock Clock
	// Neighbours are the other processes that were seen on it.
	Neighbours []*Neighbour
	// Watched says how, and for how long, other processes were looked for.
	Watched Watch
	// OwnCPU is sampled only for a CPU device. It includes the kernels.
	OwnCPU CPUHistory
	// DriverCost is what the driver charges for profiling. It is set only near
	// the end of a recording.
	DriverCost DriverCost
}

// Fault is a reason not to use a timestamp.
type Fault uint8

// The faults.
const (
	FaultMissing      Fault = iota // the driver refused a timestamp, or gave 0
	FaultConstant                  // the same timestamps as another command
	FaultDisorder                  // timestamps out of order
	FaultOutside                   // a timestamp contradicts what the host saw
	FaultUnknownScale              // the clock seems not to count nanoseconds, and its scale is not known
	FaultBatched                   // the driver gave several commands the start and end of their whole batch

	// Faults is how many there are.
	Faults = 6
)

func (f Fault) String() string {
	return [...]string{"missing", "constant", "out of order", "outside what the host saw", "on an unknown scale", "shared by a whole batch"}[f]
}

// Clock says how far a device's timestamps can be trusted. Markers and barriers
// are left out of all counts, and so are migrations that have no timestamps.
type Clock struct {
	// Checked counts the commands that should have timestamps. Faultless counts those of
	// them with all four usable, and Timed those with at least start and end.
	Checked, Faultless, Timed int64
	// Faulty counts commands by fault, and FirstFaulty has an example of each.
	Faulty      [Faults]int64
	FirstFaulty [Faults]CommandID
	// Scale is host nanoseconds to a device tick: 1 unless it was corrected,
	// and 0 before any command was timed.
	Scale float64
	// Drift is how much faster the host clock runs (1e-6 is 1 µs a second), to
	// within DriftError.
	Drift, DriftError float64
	// Jumps counts the times that the device clock wrapped or was set.
	Jumps int
	// Error bounds the shift between the clocks for the latest command, and
	// MaxError for any command. They mean nothing while Timed is 0.
	Error, MaxError time.Duration
}

// Verdict returns "ok", "partial" or "unusable", as JSON has it. A device
// whose commands were never profiled is unusable.
func (c *Clock) Verdict() string {
	switch {
	case c.Timed == 0:
		return "unusable"
	case c.Faultless < c.Checked:
		return "partial"
	}
	return "ok"
}

// Watch describes the search for a device's other users.
type Watch struct {
	// Source is such as "NVML" or "/proc"; empty if none could be read.
	Source string
	// Problem says why there is no source, or what it cannot see.
	Problem string
	// From and Until bound the samples. Between them, a time that no
	// Neighbour's usage covers had no other user.
	From, Until Time
}

// Neighbour is another process on a device.
type Neighbour struct {
	// PID is 0 for use that the source cannot attribute.
	PID  int
	Name string
	// Competitor is set on the process that clscope started to compete for the device on purpose.
	Competitor bool
	// Usage is in order of time, without overlap.
	Usage []Usage
}

// Usage is an interval in which another process was active.
type Usage struct {
	From, To Time
	// Share of the device, 0 to 1; negative if unknown.
	Share float64
}
