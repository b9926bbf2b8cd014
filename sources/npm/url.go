package npm

import "context"

// URL is the registry that serves a package, for a command that cannot read npm's own configuration.
func (r *Registry) URL(ctx context.Context, name string) (string, error) { return r.address(ctx, name) }
