package publish

import (
	"fmt"
	"testing"
)

func TestAWebAddressGivesTheAPI(t *testing.T) {
	for web, want := range map[string]string{
		"https://github.com/acme/policy/pull/7":                "https://api.github.com/ acme policy 7",
		"https://GitHub.com/acme/.github/pull/7/files#diff-1":  "https://api.github.com/ acme .github 7",
		"https://acme.ghe.com/acme/policy/pull/7?w=1":          "https://api.acme.ghe.com/ acme policy 7",
		"https://git.example.com:8443/acme/policy/pull/7":      "https://git.example.com:8443/api/v3/ acme policy 7",
		"http://git.example.com/acme/policy/pull/7":            errInsecure.Error(),
		"https://github.com/acme/policy/pull/0":                errAddress.Error(), // which would list the whole repository's comments
		"https://github.com/acme/../pull/7":                    errAddress.Error(),
		"https://github.com/acme/policy/issues/7":              errAddress.Error(),
		"https://me:dummy@git.example.com/acme/policy/pull/7/": errAddress.Error(),
		"acme/policy#7": errAddress.Error(),
	} {
		a, err := parse(web)
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprintf("%v %s %s %d", a.api, a.owner, a.repo, a.number)
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", web, got, want)
		}
	}
}
