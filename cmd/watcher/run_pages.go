package main

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"webmcp-watcher/cmd/watcher/internal/config"
	"webmcp-watcher/watcher/web"
)

// pageServer keeps its socket through a reload, unless the address changes.
type pageServer struct {
	address string
	server  *http.Server
	handler atomic.Pointer[http.Handler]
}

func (p *pageServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	(*p.handler.Load()).ServeHTTP(w, r)
}

func (p *pageServer) close() {
	if p.server != nil {
		_ = p.server.Close()
	}
	p.address, p.server = "", nil
}

// servePages serves what listen asks for. After an error, what was served before still is.
func (s *service) servePages(ctx context.Context, c *config.Config) error {
	p, listen := &s.pages, c.Listen
	if listen.Address == "" {
		p.close()
		return nil
	}
	handler, err := web.NewHandler(web.Options{
		Store: s.db, Sites: siteNames(c.Watcher.Sites), Address: listen.Address, Token: listen.Token, PublicURL: listen.PublicURL,
		Health: func() error { return s.working.Load().Health() }, Version: version(), Log: s.log,
		Overdue: c.Overdue, Reload: s.lastReload,
	})
	if err != nil {
		return usagef("%w", err)
	}
	if listen.Address == p.address {
		p.handler.Store(&handler)
		return nil
	}

	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", listen.Address)
	if err != nil {
		return err
	}
	// The old socket closes first: it may be a public one, and the new handler may ask for no token.
	p.close()
	p.handler.Store(&handler)
	server := &http.Server{
		Handler: p, ErrorLog: slog.NewLogLogger(s.log.Handler(), slog.LevelWarn),
		ReadTimeout: 10 * time.Second, WriteTimeout: time.Minute, IdleTimeout: 2 * time.Minute,
	}
	p.address, p.server = listen.Address, server
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			s.log.Error("the pages are no longer served", "error", err)
		}
	}()
	s.log.Info("serving pages", "address", listener.Addr())
	return nil
}
