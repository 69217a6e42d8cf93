//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"time"
)

// latency measures how long a command that ends inside a long clFinish takes to
// reach the screen. The load makes a file at the moment that it ends.
func (b *bench) latency() error {
	rounds, err := b.roundsFor(700e6)
	if err != nil {
		return err
	}
	threaded := *b
	threaded.env = append(slices.Clone(b.env), "POCL_DEVICES=pthread")
	var delays []float64
	for i := range b.runs {
		ended := b.path("ended-" + strconv.Itoa(i))
		var lookErr error
		err := threaded.watch(func(s *screen) {
			for lookErr = os.ErrNotExist; lookErr != nil && b.ctx.Err() == nil; time.Sleep(time.Millisecond) {
				_, lookErr = os.Stat(ended)
			}
			began := time.Now()
			lookErr = s.await("3 commands")
			delays = append(delays, float64(time.Since(began).Milliseconds()))
		}, "needle", "1,"+strconv.Itoa(rounds+i*rounds/37), ended)
		if err = errors.Join(err, lookErr); err != nil {
			return err
		}
	}
	goal("From a command's end to the screen, inside a long `clFinish`",
		fmt.Sprintf("median %.0f ms, worst %.0f ms", median(delays), slices.Max(delays)), "≤ 150 ms", slices.Max(delays) <= 150)
	return nil
}
