package main

import (
	"net/http"
	"strconv"
	"testing"

	"remit/sandbox"
	"remit/sandbox/sandboxtest"
)

// BenchmarkSandboxStart measures a command that does nothing, in a new sandbox
// with a way out. It is here because a sandbox's first process is the running
// executable, and this one has all of remit's packages to initialise.
func BenchmarkSandboxStart(b *testing.B) {
	for _, driver := range sandboxtest.Drivers {
		b.Run(driver, func(b *testing.B) {
			pool := sandboxtest.Pool(b, sandboxtest.Options(b, driver))
			command := sandbox.Command{Args: []string{"true"}, Handler: http.NotFoundHandler()}
			for i := 0; b.Loop(); i++ {
				if err := pool.Run(b.Context(), strconv.Itoa(i), command); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
