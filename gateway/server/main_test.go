package server_test

import (
	"testing"

	st "remit/gateway/server/servertest"
)

func TestMain(m *testing.M) { st.RunLeasing(m) }
