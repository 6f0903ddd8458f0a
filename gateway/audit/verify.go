package audit

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/mod/sumdb/note"
)

// ErrKey reports a key of the wrong form, which says nothing about the report.
var ErrKey = errors.New("the key is not one that remit ledger checkpoint --key prints")

// Verify checks that a report is, to the letter, one that the holder of key
// signed. It needs no gateway. The key must come from somewhere trusted: a
// forger would put their own in the report.
func Verify(report []byte, key string) error {
	verifier, err := note.NewVerifier(strings.TrimSpace(key))
	if err != nil {
		return ErrKey
	}
	opened, err := note.Open(report, note.VerifierList(verifier))
	if _, otherKey := errors.AsType[*note.UnverifiedNoteError](err); otherKey {
		return errors.New("the report was signed with another key")
	}
	if err != nil {
		return fmt.Errorf("the report has been altered: %w", err)
	}
	if !strings.HasPrefix(opened.Text, title+"\n") || len(opened.UnverifiedSigs) > 0 {
		return errors.New("the signature is good, but this is not just an audit report")
	}
	// Open passes over a second line that names the same key, whatever else it says.
	signature := opened.Sigs[0]
	if _, err := base64.StdEncoding.Strict().DecodeString(signature.Base64); err != nil ||
		string(report[len(opened.Text):]) != "\n— "+signature.Name+" "+signature.Base64+"\n" {
		return errors.New("the report has been altered: its signature line is changed or added to")
	}
	return nil
}
