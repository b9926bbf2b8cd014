package runner

import "webmcp-watcher/battery/internal/match"

// These bound what one mode adds to the database.
const (
	mostPlaces   = 20
	longestValue = 16_000
	mostKept     = 256 << 10
)

// keepWhole adds the wrong values of the case in hand to the evidence. Secrets must be out of them already.
func (j *cases) keepWhole(subject string, mismatch *match.Mismatch) {
	evidence := &j.sheet.evidence
	size := 0
	for _, kept := range evidence.Mismatches {
		size += len(kept.Want) + len(kept.Got)
	}
	places := mismatch.Places()
	for _, place := range places[:min(len(places), mostPlaces)] {
		kept := Mismatch{
			Check: j.judging, Place: j.line(subject + place.Path),
			Want: match.Clip(j.redact(place.Want), longestValue), Got: match.Clip(j.redact(place.Got), longestValue),
		}
		if size += len(kept.Want) + len(kept.Got); size > mostKept {
			return
		}
		evidence.Mismatches = append(evidence.Mismatches, kept)
	}
}
