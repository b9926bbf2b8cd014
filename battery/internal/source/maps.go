package source

import (
	"cmp"
	"encoding/base64"
	"errors"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"

	"webmcp-watcher/battery"
)

// MaxSize is the most bytes of a script or a map that are read.
const MaxSize = 32 << 20

// Get requests an address. It must not follow a redirect to another origin.
type Get func(*url.URL) (*http.Response, error)

// Maps reads each script's source map once. The zero value is ready, and safe for concurrent use.
type Maps struct {
	scripts sync.Map // from an address to a func() sourceMap
}

// Locate returns the place of a frame in its source. It reports false if no map gives one, for whatever reason.
func (m *Maps) Locate(frame Frame, get Get) (battery.Place, bool) {
	script, err := url.Parse(frame.URL)
	if err != nil {
		return battery.Place{}, false
	}
	load, _ := m.scripts.LoadOrStore(frame.URL, sync.OnceValue(func() sourceMap {
		text, err := fetchMap(script, get)
		if err != nil {
			return nil
		}
		return parseMap(text)
	}))
	found, mapped := load.(func() sourceMap)().lookUp(frame)
	if !mapped {
		return battery.Place{}, false
	}
	place := battery.Place{Line: found.line, Column: found.column, Mapped: true}
	place.Package, place.File = nameSource(script, found.source)
	return place, true
}

// mapComment counts only after the last of the code. One further up came with a file that was joined to others.
var mapComment = regexp.MustCompile(`//[#@] *sourceMappingURL=(\S+)(?:\s*\n\s*//.*)*\s*$`)

func fetchMap(script *url.URL, get Get) ([]byte, error) {
	code, header, err := download(script, get)
	if err != nil {
		return nil, err
	}
	reference := cmp.Or(header.Get("SourceMap"), header.Get("X-SourceMap"))
	if comment := mapComment.FindSubmatch(code); reference == "" && comment != nil {
		reference = string(comment[1])
	}
	if inline, isInline := strings.CutPrefix(reference, "data:"); isInline {
		return decodeData(inline)
	}
	address, err := script.Parse(reference)
	if err != nil || reference == "" || address.Scheme != script.Scheme || address.Host != script.Host {
		return nil, errors.New("no map at the script's origin")
	}
	text, _, err := download(address, get)
	return text, err
}

func decodeData(inline string) ([]byte, error) {
	mediaType, data, _ := strings.Cut(inline, ",")
	if strings.HasSuffix(mediaType, ";base64") {
		return base64.StdEncoding.DecodeString(data)
	}
	text, err := url.PathUnescape(data)
	return []byte(text), err
}

func download(address *url.URL, get Get) ([]byte, http.Header, error) {
	response, err := get(address)
	if err != nil {
		return nil, nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK || response.ContentLength > MaxSize {
		return nil, nil, errors.New("absent or too large")
	}
	body, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, MaxSize))
	return body, response.Header, err
}
