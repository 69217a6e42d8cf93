package tui

import (
	"fmt"
	"strings"

	tea "charm.land/bubbletea/v2"

	"clscope/internal/ui/canvas"
	"clscope/internal/workloads"
	"clscope/internal/workloads/custom"
	"clscope/internal/workloads/worker"
)

// activity is something to do with a device, as the second menu lists it.
type activity struct {
	name, shows string
	knobs       []workloads.Knob
	// open pushes its screen.
	open func(ui *app, d worker.Device)
}

// activities are the workloads, and then the other things that a device is for.
func activities() []activity {
	var all []activity
	for _, w := range workloads.Catalogue() {
		all = append(all, activity{w.Name, w.Shows, w.Knobs, func(ui *app, d worker.Device) {
			openWorkload(ui, worker.Spec{Device: d, Workload: w.Name})
		}})
	}
	return append(all,
		activity{name: "your kernel", shows: "a .cl or .toml file of your own, rebuilt each time that you save it", open: askForKernel},
	)
}

func askForKernel(ui *app, d worker.Device) {
	ui.ask("path of a .cl or .toml file:", "", func(path string) {
		openWorkload(ui, worker.Spec{Device: d, Kernel: &custom.Spec{Path: strings.TrimSpace(path)}})
	})
}

// workloadPicker is the menu for one device.
type workloadPicker struct {
	still
	ui         *app
	device     worker.Device
	activities []activity
	cursor     cursor
}

func newWorkloadPicker(ui *app, d worker.Device) *workloadPicker {
	return &workloadPicker{ui: ui, device: d, activities: activities()}
}

func (s *workloadPicker) chosen() activity {
	return s.activities[max(0, min(s.cursor.at, len(s.activities)-1))]
}

func (s *workloadPicker) pick() { s.chosen().open(s.ui, s.device) }

func (s *workloadPicker) bindings() []binding {
	return section("workloads", s.cursor.keys("a workload"), on("enter", "start it", s.pick, "enter").hinted("start", 0))
}

func (s *workloadPicker) mouse(msg tea.MouseMsg) {
	if s.cursor.mouse(msg) && s.cursor.at < len(s.activities) {
		s.pick()
	}
}

func (s *workloadPicker) draw(a canvas.Area) {
	const nameWidth, knobsHeight = 17, 15
	a = drawHeader(a, canvas.Text.Says("pick a workload"), a.Dim.Says("on ").Add(canvas.Text, s.device.Name), nil)
	a = drawBanner(a, len(s.activities)+2+knobsHeight)
	panel, details := a.CutTop(min(len(s.activities)+2, max(a.H*2/5, a.H-knobsHeight+3)))
	list := panel.Panel("workloads")
	first, end := s.cursor.fit(list, len(s.activities), 1)
	for y, item := range s.activities[first:end] {
		list.Text(2, y, item.name, canvas.Text.Strong())
		list.Text(nameWidth, y, item.shows, a.Dim.Ink())
	}
	s.cursor.highlight(list, 1)
	noteMore(panel, first, list.H, len(s.activities))

	item := s.chosen()
	inside := details.Panel(item.name)
	shows := canvas.Wrap(item.shows, inside.W, canvas.Text)
	inside.Lines(shows)
	if len(item.knobs) == 0 {
		return
	}
	table := canvas.Table{Columns: []canvas.Column{
		{Title: "knob"}, {Title: "default"}, {Title: "takes", Elastic: true, Min: 22, Spare: 1}, {Title: "sets", Elastic: true, Min: 50},
	}}
	for _, k := range item.knobs {
		table.Rows = append(table.Rows, []canvas.Line{a.Warn.Says(k.Name), canvas.Text.Says(k.Default), canvas.Text.Says(k.Allowed()), a.Dim.Says(k.Help)})
	}
	_, below := inside.CutTop(len(shows) + min(1, max(0, inside.H-len(shows)-len(table.Rows)-1)))
	if table.Draw(below, 0); below.H-1 < len(table.Rows) {
		details.Note(details.H-1, a.Dim.Says(fmt.Sprintf("and %d more", len(table.Rows)-max(0, below.H-1))))
	}
}
