package chromium

import "strings"

// parseProduct splits what DevTools reports, such as "HeadlessChrome/156.0.8078.159". The name is "" for Chrome and Chromium.
func parseProduct(product string) (name, version string) {
	name, version, _ = strings.Cut(strings.TrimPrefix(product, "Headless"), "/")
	switch name {
	case "Chrome", "Chromium":
		return "", version
	case "Edg":
		return "Edge", version
	}
	return name, version
}
