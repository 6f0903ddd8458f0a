package check

import "remit/gateway/policy"

func Lint(b *policy.Bundle) []Problem { return programOf(b).lint() }
