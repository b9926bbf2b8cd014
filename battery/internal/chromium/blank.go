package chromium

import (
	"context"
	"encoding/json"

	"github.com/go-rod/rod/lib/proto"

	"webmcp-watcher/battery/internal/connection"
)

// blank is a page in a new context, in which nothing has been loaded. Its window and its renderer
// are most of what a visit costs.
type blank struct {
	context proto.BrowserBrowserContextID
	target  proto.TargetTargetID
}

// pageKind is the parameters of Target.createTarget, of which rod lacks one.
type pageKind struct {
	proto.TargetCreateTarget
	Hidden bool `json:"hidden,omitempty"`
}

var (
	inWindow     = pageKind{TargetCreateTarget: proto.TargetCreateTarget{Width: new(connection.Width), Height: new(connection.Height), NewWindow: true}}
	inBackground = pageKind{TargetCreateTarget: proto.TargetCreateTarget{Background: true}}
	hidden       = pageKind{TargetCreateTarget: proto.TargetCreateTarget{Background: true}, Hidden: true}
)

func (b *browser) createTarget(ctx context.Context, in proto.BrowserBrowserContextID, kind pageKind) (proto.TargetTargetID, error) {
	kind.URL, kind.BrowserContextID = "about:blank", in
	reply, err := commands{b}.Call(ctx, "", kind.ProtoReq(), kind)
	if err != nil {
		return "", err
	}
	var created proto.TargetCreateTargetResult
	err = json.Unmarshal(reply, &created)
	return created.TargetID, err
}

func (b *browser) newBlank(ctx context.Context, kind pageKind) (blank, error) {
	created, err := proto.TargetCreateBrowserContext{DisposeOnDetach: true}.Call(b.rod(ctx))
	if err != nil {
		return blank{}, err
	}
	made := blank{context: created.BrowserContextID}
	if made.target, err = b.createTarget(ctx, made.context, kind); err != nil {
		go b.discard(made)
		return blank{}, err
	}
	return made, nil
}

func (b *browser) discard(unused blank) {
	_ = proto.TargetDisposeBrowserContext{BrowserContextID: unused.context}.Call(b.rod(b.life)) // at worst it ends with the browser
}

// spare yields a blank that is being made ahead of need, or is closed if that failed.
type spare chan blank

// Prepare implements connection.Preparer.
func (b *browser) Prepare(pages int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for len(b.spares) < pages {
		next := make(spare, 1)
		b.spares = append(b.spares, next)
		go func() {
			defer close(next)
			if made, err := b.newBlank(b.life, inWindow); err == nil {
				next <- made
			}
		}()
	}
}

// takeBlank gives each blank out once.
func (b *browser) takeBlank(ctx context.Context, setup connection.Setup) (blank, error) {
	if setup.Hidden {
		return b.newBlank(ctx, hidden)
	}
	if oldest := b.takeSpare(); oldest != nil {
		select {
		case made, ok := <-oldest:
			if ok {
				return made, nil
			}
		case <-ctx.Done():
			go b.discardSpare(oldest)
			return blank{}, ctx.Err()
		}
	}
	return b.newBlank(ctx, inWindow)
}

func (b *browser) takeSpare() (oldest spare) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.spares) > 0 {
		oldest, b.spares = b.spares[0], b.spares[1:]
	}
	return oldest
}

func (b *browser) discardSpare(s spare) {
	if made, ok := <-s; ok {
		b.discard(made)
	}
}

// dropSpares follows the death of any renderer, since a site must not get a page that died while it waited.
func (b *browser) dropSpares() {
	for s := b.takeSpare(); s != nil; s = b.takeSpare() {
		go b.discardSpare(s)
	}
}
