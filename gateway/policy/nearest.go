package policy

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the name that word is most likely a misspelling of, or "".
func Nearest(word string, names []string) string {
	nearest, least := "", 3
	for _, name := range names {
		if d := levenshtein.ComputeDistance(strings.ToLower(word), name); d < least {
			nearest, least = name, d
		}
	}
	return nearest
}
