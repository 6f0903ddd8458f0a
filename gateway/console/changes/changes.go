// Package changes shows what an agent's held calls would do, and takes a person's decision on them.
package changes

import (
	"html/template"

	"remit/gateway/console/frame"
)

// Section is this package's part of the console.
var Section = frame.Section{Files: frame.Core.Files}

// Held returns the decision box for one held call, for another section's page.
func Held(v *frame.Visit, id string) (template.HTML, error) { return "", nil }

// Set returns the decision box for a task's open held calls, for another section's page.
func Set(v *frame.Visit, task string) (template.HTML, error) { return "", nil }
