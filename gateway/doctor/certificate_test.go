package doctor_test

import (
	"crypto/x509"
	"sync/atomic"
	"testing"
	"time"

	"remit/gateway/server"
	st "remit/gateway/server/servertest"
	"remit/gateway/wire"
)

func TestTheGatewaysCertificateIsToldOfBeforeItExpires(t *testing.T) {
	var inUse atomic.Pointer[x509.Certificate]
	g := st.Start(t, server.Options{Certificate: inUse.Load})
	for _, c := range []struct {
		life, left time.Duration
		want       wire.CheckStatus
	}{
		{365 * day, 15 * day, ok}, {365 * day, 13 * day, warn}, {365 * day, -time.Minute, fail},
		{6 * day, 2 * day, ok}, {6 * day, day, warn},
	} {
		end := time.Now().UTC().Add(c.left)
		inUse.Store(&x509.Certificate{NotBefore: end.Add(-c.life), NotAfter: end})
		examine(t, g).has("certificate", c.want, end.Format(time.DateOnly))
	}
}
