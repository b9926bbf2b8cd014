package testenv

import "testing"

// ReactAppModules is the node_modules of the app in internal/reactapp.
func ReactAppModules(t testing.TB) string { return installed(t, "reactapp/node_modules") }
