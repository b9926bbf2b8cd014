// This command runs the example's MCP server on standard input and output.
package main

import (
	"context"
	"log"

	"webmcp-watcher/example/server"
)

func main() {
	if err := server.Serve(context.Background()); err != nil {
		log.Fatal(err)
	}
}
