package watcher

import (
	"cmp"
	"maps"
	"slices"

	"webmcp-watcher/battery"
	"webmcp-watcher/watcher/record"
)

// keep makes a run the environment's latest. Modes that it did not cover keep their verdicts.
func (v *visit) keep(env *record.Environment, p planned, run record.Run, verdicts []battery.Verdict) {
	ran := modesOf(verdicts)
	var latest []battery.Verdict
	for _, mode := range p.modes {
		from := env.Verdicts
		if slices.Contains(ran, mode) {
			from = verdicts
		}
		latest = append(latest, inMode(from, mode)...)
	}
	on := run.On
	if len(ran) < len(p.modes) {
		on.Browser, on.Polyfill, on.Server = cmp.Or(on.Browser, env.On.Browser), cmp.Or(on.Polyfill, env.On.Polyfill), cmp.Or(on.Server, env.On.Server)
	}
	env.Verdicts, env.On, env.TestedAt, env.Cycle = latest, on, v.now, v.cycle
	env.Untested, env.Pending = "", false
	env.Owed = slices.DeleteFunc(slices.Clone(env.Owed), func(mode battery.Mode) bool { return settled(inMode(verdicts, mode)) })
	if env.Abilities == nil {
		env.Abilities = map[battery.Mode]map[string]string{}
	}
	maps.Copy(env.Abilities, run.Abilities)
	if len(env.Owed) > 0 {
		v.notice(record.Remark, "%s", whyOwed(*env))
	}
	if len(v.retryable(*env)) < len(env.Owed) {
		v.notice(record.Remark, "cases with effects have run and the site has no reset, so the next try is the next change, the daily run or `%s`",
			v.commands().line("check-now", "--force"))
	}
}

// keepInstalled keeps what only a run on installed can tell about the site.
func (v *visit) keepInstalled(run record.Run) {
	if native := inMode(run.Verdicts, battery.Native); len(native) > 0 && settled(native) {
		v.state.Usage = run.Usage
		if !run.TokenExpiry.Equal(v.state.Token.Expiry) {
			v.state.Token = record.Token{Expiry: run.TokenExpiry}
		}
	}
}
