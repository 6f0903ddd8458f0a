package records

import (
	"fmt"
	"strings"

	"remit/gateway/console/frame"
	"remit/gateway/ops"
	"remit/gateway/plain"
	"remit/gateway/wire"
)

type integrityPage struct {
	*ops.Integrity
	Unsigned int // records since the last checkpoint
}

func integrity(v *frame.Visit) (*integrityPage, error) {
	state, err := v.Integrity(v.Context())
	if err != nil {
		return nil, err
	}
	return &integrityPage{state, int(state.Records - state.Checkpoint.Through)}, nil
}

func verify(v *frame.Visit, f struct{ Checkpoint string }) (frame.Done, error) {
	var request wire.Verify
	if saved := strings.TrimSpace(f.Checkpoint); saved != "" {
		request.Checkpoints = []string{saved + "\n"}
		if err := v.CheckCheckpoint(v.Context(), request.Checkpoints[0]); err != nil { // a slip in pasting is no finding about the ledger
			return frame.Done{}, frame.At("checkpoint", err)
		}
	}
	result, err := v.Verify(v.Context(), request)
	if !result.OK {
		return frame.Done{To: "/ledger/verification", Notice: "The ledger did not pass verification.", Warning: true}, err
	}
	notice := fmt.Sprintf("Verified %s and %s.", plain.Count(int(result.Decisions), "decision"), plain.Count(result.Checkpoints, "checkpoint"))
	if result.Pruned > 0 {
		notice += fmt.Sprintf(" The inputs of %d decisions have been pruned.", result.Pruned)
	}
	return frame.Done{To: "/ledger/verification", Notice: notice}, err
}

func checkpoint(v *frame.Visit) (frame.File, error) {
	signed, err := v.Checkpoint(v.Context())
	if err != nil {
		return frame.File{}, err
	}
	return whole(stamped(v, "ledger", "checkpoint"), "text/plain; charset=utf-8", signed.Note), nil
}
