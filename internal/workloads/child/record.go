package child

func (p *Process[Control]) start(Options) (wait func() error, err error) {
	return p.cmd.Wait, p.cmd.Start()
}

func (p *Process[Control]) progress() int64 { return p.messages.Load() }
