package gateway

import "remit/gateway/past"

// A lookback is a call's place in the past while it is judged.
type lookback struct {
	call   past.Call
	ticket past.Ticket
	err    error // why its past is not known; it must then get no decision
}
