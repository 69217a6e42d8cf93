package whatif

// A replay uses each command's measured time, and the host's measured time. For the
// driver's delays it uses typical values: an edit changes which edge a command waits
// for, and only one of them was measured. So the replay of an unchanged run shows how
// well those values describe it. A delay far above the typical one is kept as measured.

import (
	"slices"
	"time"

	"clscope/profiler/trace"
)

const (
	// These stand in where a run has no delay of a kind, and they bound the delays of
	// a command for which the driver has nothing to prepare.
	plainCall, plainLaunch, plainGap, plainWake = 25 * time.Microsecond, 25 * time.Microsecond, 1500 * time.Nanosecond, 25 * time.Microsecond
	// maxBorrowed bounds a delay that is taken from other commands. A longer one had its own cause.
	maxBorrowed = 100 * time.Microsecond
	// A delay is unusual from outlierFactor times the median, plus outlierExtra.
	outlierFactor, outlierExtra = 3, 10 * time.Microsecond
)

// deviceDelays are the delays of an ordinary command of a device.
type deviceDelays struct {
	call, launch, gap, wake time.Duration
	cost                    trace.DriverCost
	// bareCall and bareGap are call and gap without tracing.
	bareCall, bareGap time.Duration
	// synchronous is set if commands run inside their enqueue calls.
	synchronous bool
}

// delays are the measured values of one kind of delay.
type delays struct {
	values       []time.Duration
	median, mean time.Duration
	summarised   bool
}

func (d *delays) summarise() {
	if d.summarised || len(d.values) == 0 {
		return
	}
	slices.Sort(d.values)
	d.summarised, d.median = true, d.values[(len(d.values)-1)/2]
	var sum, n time.Duration
	for _, v := range d.values {
		if !d.unusual(v) {
			sum, n = sum+v, n+1
		}
	}
	d.mean = sum / n
}

func (d *delays) unusual(v time.Duration) bool {
	return v > outlierFactor*max(d.median, 0)+outlierExtra
}

// replace returns the value that the replay uses for a measured one. A nil d keeps it.
func (d *delays) replace(v time.Duration) time.Duration {
	if d == nil {
		return v
	}
	if d.summarise(); d.unusual(v) {
		return v
	}
	return d.mean
}

// or returns the typical value, or the fallback if there is none.
func (d *delays) or(fallback time.Duration) time.Duration {
	if d == nil || len(d.values) == 0 {
		return fallback
	}
	d.summarise()
	return d.mean
}

// delayKind is what is delayed.
type delayKind uint8

const (
	delayOfCall delayKind = iota
	delayOfLaunch
	delayOfGap
	delayOfWake
)

// delayClass is the delays that are expected to be alike. Those of a whole device have
// no name.
type delayClass struct {
	kind   delayKind
	device int
	name   string
	bytes  uint64
}

type delayTable map[delayClass]*delays

func classOf(kind delayKind, step *Step) delayClass {
	return delayClass{kind, step.Shape.Device.Index, step.Shape.Name, step.Shape.Bytes}
}

func (table delayTable) add(class delayClass, v time.Duration) *delays {
	d := table[class]
	if d == nil {
		d = &delays{}
		table[class] = d
	}
	d.values = append(d.values, v)
	if class.name != "" {
		table.add(delayClass{kind: class.kind, device: class.device}, v)
	}
	return d
}

// addOf leaves out a first command, for which the driver may have compiled, and returns nil.
func (table delayTable) addOf(kind delayKind, step *Step, v time.Duration) *delays {
	if step.First {
		return nil
	}
	return table.add(classOf(kind, step), v)
}

// borrow returns a delay that was not measured for this command, from those like it.
func (table delayTable) borrow(kind delayKind, step *Step, fallback time.Duration) time.Duration {
	return min(table[classOf(kind, step)].or(fallback), maxBorrowed)
}

func (table delayTable) ofDevice(kind delayKind, device int, most time.Duration) time.Duration {
	return min(most, table[delayClass{kind: kind, device: device}].or(most))
}
