package record

// FailsIn reports whether an environment has a failure that no run has shown to be over.
// An outage, or a build that cannot be had, leaves it standing.
func (s Site) FailsIn(env Environment) bool {
	return s.Incident(env.Name, ChecksFail) != nil || len(env.Failures()) > 0 || TallyOf(env.Verdicts).Failed > 0
}
