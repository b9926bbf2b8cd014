package runner

import (
	"context"
	"errors"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/browser"
	"webmcp-watcher/battery/internal/surface"
)

func (r *run) checkServerContract(ctx context.Context, server connection) (battery.Verdict, error) {
	tools, err := server.Tools(ctx)
	if errors.Is(err, surface.ErrNeverRan) {
		return failed(battery.FaultServer, "%v", err), nil
	} else if err != nil {
		return battery.Verdict{}, err
	}
	contract := &r.Battery.Contract
	differences := contract.Compare(battery.Listing{Surface: battery.ServerSurface, Tools: tools, Protocol: server.Info().Protocol})
	return contractVerdict(differences, contract.ToolNames(battery.ServerSurface, ""), browser.Listing{Tools: tools}.Names()), nil
}

// listServer returns a server's tools and the protocol agreed.
func (r *run) listServer(ctx context.Context) ([]battery.Tool, string, error) {
	server, err := r.connect(ctx, nil)
	if err != nil {
		return nil, "", err
	}
	defer server.Close()
	tools, err := server.Tools(ctx)
	return tools, server.Info().Protocol, err
}
