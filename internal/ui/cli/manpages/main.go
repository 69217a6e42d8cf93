// Command manpages writes a man page for each command: manpages DIR VERSION.
package main

import (
	"log"
	"os"

	"github.com/spf13/cobra/doc"

	"clscope/internal/ui/cli"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: manpages DIR VERSION")
	}
	root := cli.Root()
	root.DisableAutoGenTag = true
	header := &doc.GenManHeader{Section: "1", Source: "clscope " + os.Args[2], Manual: "clscope manual"}
	if err := doc.GenManTree(root, header, os.Args[1]); err != nil {
		log.Fatal(err)
	}
}
