package secret

import "testing"

func TestASecretIsMaskedHoweverJSONSpellsIt(t *testing.T) {
	redactor := Redactor(`pä"ss\wörd🔑`)
	for _, spelt := range []string{
		`pä\"ss\\wörd🔑`,
		`pä\\\"ss\\\\wörd🔑`,
		`p\u00e4\"ss\\w\u00f6rd\ud83d\udd11`,
		`p\\u00e4\\\"ss\\\\w\\u00f6rd\\ud83d\\udd11`,
	} {
		if got := redactor.Replace(spelt); got != Mask {
			t.Errorf("%s became %s", spelt, got)
		}
	}
}
