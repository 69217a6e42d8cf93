package cli

import (
	"github.com/spf13/cobra"
)

func watchProgram(*cobra.Command, string) follower { return followProgram }
