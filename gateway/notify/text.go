package notify

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"remit/gateway/plain"
)

// inert makes a short line of words from text that is not the gateway's. Mail
// readers and chat programs make links of anything like a host, and markup of
// much else, so only letters, digits and a few marks are kept.
func inert(text string) string {
	words := strings.FieldsFunc(plain.Shorten(text, 100), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsNumber(r) && !unicode.IsMark(r) && !strings.ContainsRune("_-,;'?%+…", r)
	})
	return plain.Line(strings.Join(words, " "))
}

// names lists the first few of some tools' names, each once.
func names(all []string) string {
	const most = 10
	all = slices.Compact(slices.Sorted(slices.Values(all)))
	shown := make([]string, min(len(all), most))
	for i := range shown {
		shown[i] = inert(all[i])
	}
	if len(all) > most {
		shown = append(shown, fmt.Sprintf("and %d more", len(all)-most))
	}
	return strings.Join(shown, ", ")
}
